"""What training or describing returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from omicsnet.describe.signatures import SubtypeSignatures
from omicsnet.errors import unknown_name
from omicsnet.model.calls import shown
from omicsnet.model.loadings import Loadings
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.report.contents import Contents
from omicsnet.runs.digest import Digest
from omicsnet.runs.summary import summarise
from omicsnet.stats.categories import natural_order

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from omicsnet.report.blocks import Plot


class _ByLayer(dict[str, pd.DataFrame]):
    def __missing__(self, name: str) -> pd.DataFrame:
        raise unknown_name(name, self, what="embedded layer")


@dataclass(frozen=True, repr=False, eq=False)
class Run:
    """The results of one run, from `train`, `fit_subtypes`, `describe_subtypes` or `load_run`.

    Shown in a notebook, it gives the verdict. Tables are indexed by patient, and use the names
    that `report.names` gives the subtypes. A table that this kind of run does not have is None.

    Attributes:
        model: What assigns new patients; None unless the run trained one.
        folder: Where the run is saved; None if it was not written.
    """

    # The typed results of every stage, under the subtypes' original names.
    results: Contents
    # A row per patient, under the subtypes' original names; None where the run only embedded.
    calls: pd.DataFrame | None = None
    model: SubtypeModel | None = None
    # What a validation in another cohort compares with.
    profile: SubtypeSignatures | None = None
    # None where nothing was written.
    folder: Path | None = None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The verdict and the main figures, as in summary.json."""
        return summarise(self.results)

    @property
    def subtypes(self) -> pd.DataFrame | None:
        """Each patient's `subtype`, `confidence`, probabilities and `source`, as in subtypes.tsv.

        `subtype` is NaN where the call is withheld, and `reason` says why.
        """
        return None if self.results.assessment else self._shown(self.calls)

    @property
    def held_out(self) -> pd.DataFrame | None:
        """With a target: predictions by models that never saw the patient, as in held_out.tsv."""
        assessment = self.results.assessment
        return self._shown(assessment.held_out) if assessment else None

    @property
    def predictions(self) -> pd.DataFrame | None:
        """With a target: the saved model's predictions for everyone, as in predictions.tsv.

        The model learned from these patients, so judge it by `held_out`.
        """
        return self._shown(self.calls) if self.results.assessment else None

    def _shown(self, calls: pd.DataFrame | None) -> pd.DataFrame | None:
        assessment = self.results.assessment
        if calls is None or (assessment and assessment.target.kind != "classes"):
            return calls
        # A subtype that nobody was called as still has its column of probabilities.
        scored = [column.removeprefix("p_") for column in calls if column.startswith("p_")]
        names = scored or natural_order(calls["subtype"].dropna())
        return shown(calls, self.results.settings.report.shown_names(names))

    @property
    def levels(self) -> pd.DataFrame | None:
        """The contents of levels.tsv: each clustered patient's group at each level of the tree."""
        if (tree := self.results.tree) is None:
            return None
        return tree.labels.map(self._digest.named).rename_axis("sample")

    @property
    def embedding(self) -> pd.DataFrame | None:
        """Patients by axes: the coordinates that were clustered. Assigned patients have none."""
        discovery = self.results.discovery
        return discovery.embedding.coordinates.rename_axis("sample") if discovery else None

    @property
    def loadings(self) -> Mapping[str, pd.DataFrame] | None:
        """By layer, features by axes: which features make each axis of `embedding`.

        A loading is how far the axis moves when that feature alone rises by one standard
        deviation, in standard deviations of the axis. Features are as prepared for training, so
        only those that passed its filters are here. For linear axes it is the exact weight, in a
        patient with every layer. For a network it is an attribution: the gradient, averaged over
        about 64 patients. Correlated features share their weight, so compare loadings within a
        layer. An axis's sign is arbitrary. None where the run has no `embedding`, or no
        reduction, or a network of your own that has no gradient for its inputs.
        """
        found = self._loadings
        return _ByLayer(found.features) if found else None

    @property
    def variance_explained(self) -> pd.DataFrame | None:
        """Layers by axes: the share, from 0 to 1, of a layer's variance that an axis accounts for.

        It is the R² of the layer's prepared features regressed on that axis alone, in up to 5,000
        of the patients of `embedding`. Shares add up only over axes that are uncorrelated, which
        a single network's codes are not. None where `loadings` is.
        """
        found = self._loadings
        return found.variance_explained if found else None

    @cached_property
    def _loadings(self) -> Loadings | None:
        return self.results.loadings()

    @property
    def plots(self) -> dict[str, str]:
        """The title of each figure of the report, by the name that `plot` takes."""
        return {name: plot.title for name, plot in self._plots.items()}

    def plot(self, name: str) -> Figure:
        """Draw one of the report's figures.

        Args:
            name: One of `plots`, which is also the figure's file name, such as `kaplan_meier_os`.

        Returns:
            A new Matplotlib figure, which a notebook shows. Change it through `.axes`. Its
            `savefig` writes PNG at 300 dpi, and PDF and SVG with text that can be edited.
            pyplot does not know of it, so `plt.show()` does not show it and it needs no closing.
        """
        from omicsnet.report.sheet import to_figure

        if not isinstance(name, str) or name not in self._plots:
            raise unknown_name(name, self._plots, what="figure")
        return to_figure(self._plots[name].draw)

    @cached_property
    def _plots(self) -> dict[str, Plot]:
        from omicsnet.report.write import plots_of

        return plots_of(self.results)

    def aggregate_tables(self) -> dict[str, pd.DataFrame]:
        """Return the main tables that say nothing about any one patient."""
        results = self.results
        tables = {"subtypes": self._digest.sizes()}
        if results.discovery and results.discovery.clustering:
            tables["choice_of_k"] = results.discovery.clustering.scores.reset_index(names="k")
        if results.assays:
            tables["assays"] = results.assays.scores
        if results.assessment:
            tables["scores"] = results.assessment.scores.reset_index(names="model")
        return {name: table for name, table in tables.items() if len(table)}

    @cached_property
    def _digest(self) -> Digest:
        return Digest(self.results, self.folder)

    def __repr__(self) -> str:
        return self._digest.text()

    def _repr_html_(self) -> str:
        return self._digest.html()
