"""A model's calls for a cohort, with the values behind them, so that nothing is computed twice."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from omicsnet.errors import InputError
from omicsnet.model.crossing import Crossing
from omicsnet.model.embedder import Embedder, LayerValues
from omicsnet.model.routes import Assigner


@dataclass(frozen=True)
class Level:
    """The calls of one model, without those of its parent."""

    calls: pd.DataFrame
    # The predictions of the simpler models that a head is compared with.
    rivals: dict[str, pd.DataFrame]
    # By layer: the model's features on the training scale, NaN where absent.
    values: Callable[[], dict[str, pd.DataFrame]]
    assigner: Assigner
    # None unless the patients are from another platform.
    crossing: Crossing | None = None

    @property
    def measured(self) -> dict[str, pd.DataFrame]:
        """The values, less the features that are absent."""
        return {name: frame.dropna(axis=1, how="all") for name, frame in self.values().items()}


@dataclass(frozen=True)
class Reading:
    """The calls on every level, under the subtypes' original names."""

    calls: pd.DataFrame
    # The model's own level; None where nobody is called as the subtype that it divides.
    level: Level | None

    def embedding(self) -> pd.DataFrame:
        embedder, values = self._called
        return embedder.embed(values).reindex(columns=embedder.names, fill_value=0.0)

    def rebuilt(self) -> dict[str, pd.DataFrame]:
        embedder, values = self._called
        return embedder.rebuild(values)

    @cached_property
    def _called(self) -> tuple[Embedder, LayerValues]:
        """The values of the layers that each call used."""
        if (level := self.level) is not None:
            if (embedder := level.assigner.embedder) is None:
                raise InputError(
                    "A panel has no embedding, and rebuilds nothing. Leave out panel=."
                )
            used, values = level.calls.query("source != 'withheld'")["layers"], {}
            for name, frame in level.measured.items():
                patients = used.index[[f",{name}," in f",{layers}," for layers in used]]
                if len(patients) and name in embedder.transforms:
                    values[name] = level.assigner.filled(name, frame.loc[patients])
            if values:
                return embedder, values
        raise InputError(
            "No patient gets a call from an embedded layer, so none can be placed. Predict "
            "without embedding= and rebuilt= to see why."
        )
