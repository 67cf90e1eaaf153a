"""SubtypeModel: all that is needed to assign new patients."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any, Self

import pandas as pd

from omicsnet.cluster.results import Structure
from omicsnet.cohort.data import Cohort, Expected
from omicsnet.cohort.paths import user_path
from omicsnet.cohort.read import read_cohort
from omicsnet.errors import InputError, refusing_bad_paths, wrong_type
from omicsnet.model import storage
from omicsnet.model.calls import guard, make_calls, shown
from omicsnet.model.crossing import cross
from omicsnet.model.embedder import Embedder, LayerValues
from omicsnet.model.guards import judge_layer, rejects_noise
from omicsnet.model.head import Head
from omicsnet.model.head_calls import Calls, at_times, guarded_calls
from omicsnet.model.levels import join_levels
from omicsnet.model.migration import migrate
from omicsnet.model.profiles import LayerProfile, expectations
from omicsnet.model.reading import Level, Reading
from omicsnet.model.routes import Assigner
from omicsnet.model.summaries import LayerSummary
from omicsnet.settings.predict import PredictSettings
from omicsnet.settings.report import ReportSettings
from omicsnet.wording import listed

_DEFAULTS = PredictSettings()
_WARNINGS = {
    "none": "its groups show no structure, so do not treat these calls as molecular subtypes",
    "suspect": "something other than tumour biology may well have made its subtypes",
    "chance": "its omics did not clearly beat chance in held-out patients",
}


@dataclass(frozen=True, repr=False)
class SubtypeModel:
    """What a run learned: it assigns new patients, from whichever of its layers they have.

    Get one from `Run.model` or `load_model`, and give it to `omicsnet.predict`.

    Attributes:
        subtypes: The original names of what it calls; empty for a risk or numbers.
    """

    subtypes: tuple[str, ...]
    assigner: Assigner
    # Classifiers on a few features, by layer.
    panels: dict[str, Assigner] = field(default_factory=dict)
    # Users' own names, order and colours, as in the report's settings.
    names: dict[str, str] = field(default_factory=dict)
    order: tuple[str, ...] = ()
    colours: dict[str, str] = field(default_factory=dict)
    # The verdict on the subtypes, as in summary.json (None if there was none), and what may have
    # made them if they are `suspect`.
    structure: str | None = None
    cause: str | None = None
    # What a run with a target learned. With a risk or numbers, there are no `subtypes`.
    head: Head | None = None
    # By layer: what places patients from another platform.
    summaries: dict[str, LayerSummary] = field(default_factory=dict)
    # The earlier run's model, and its subtype that `subtypes` divide.
    parent: "SubtypeModel | None" = None
    within: str | None = None

    def __repr__(self) -> str:
        if self.head and not self.subtypes:
            return f"SubtypeModel(outcome={list(self.head.names)}, layers={self.layers})"
        return f"SubtypeModel(subtypes={list(self.shown_names.values())}, layers={self.layers})"

    def _repr_html_(self) -> str:
        rows = [
            (name, profile.kind, profile.scale, len(profile.features), name in self.panels)
            for name, profile in self.assigner.profiles.items()
        ]
        table = pd.DataFrame(rows, columns=["layer", "kind", "scale", "features", "panel"])
        what = f"Assigns {listed(self.shown_names.values())}"
        if self.head and not self.subtypes:
            what = f"Predicts {listed(self.head.names)}"
        text = f"{escape(what)} from these layers. {escape(self.warning or '')}".strip()
        return f"<p>{text}</p>{table.to_html(index=False)}"

    @property
    def layers(self) -> list[str]:
        """The layers that it can read."""
        return list(self.assigner.profiles)

    @property
    def embedder(self) -> Embedder | None:
        return self.assigner.embedder

    @property
    def shown_names(self) -> dict[str, str]:
        return ReportSettings(names=self.names, order=list(self.order)).shown_names(self.subtypes)

    @property
    def all_names(self) -> dict[str, str]:
        """The shown names of every level, with the finer subtypes in their parent's place."""
        if self.parent is None:
            return self.shown_names
        names: dict[str, str] = {}
        for own, name in self.parent.all_names.items():
            names |= {own: name} | (self.shown_names if own == self.within else {})
        return names

    @property
    def warning(self) -> str | None:
        """What must be said with every call, if the verdict was against the subtypes."""
        if self.structure not in _WARNINGS:
            return self.parent.warning if self.parent else None
        cause = f" Likely cause: {self.cause.rstrip('.')}." if self.cause else ""
        return f"The model's verdict was '{self.structure}': {_WARNINGS[self.structure]}.{cause}"

    def with_structure(self, structure: Structure | None) -> Self:
        if structure is None:
            return self
        return replace(self, structure=structure.kind, cause=structure.cause or None)

    def with_style(
        self,
        names: Mapping[str, str] | None = None,
        order: Sequence[str] = (),
        colours: Mapping[str, str] | None = None,
    ) -> Self:
        styled = replace(
            self, names=dict(names or {}), order=tuple(order), colours=dict(colours or {})
        )
        if len(set(styled.shown_names.values())) < len(self.subtypes):
            raise InputError(f"Two subtypes would share a name in {names}. Give each its own.")
        return styled

    def styling(self, report: ReportSettings) -> ReportSettings:
        """Fill in the model's names, order and colours where `report` gives none."""
        return replace(
            report,
            names=report.names or self.names,
            order=report.order or list(self.order),
            colours=report.colours or self.colours,
        )

    def profiles(self, settings: PredictSettings = _DEFAULTS) -> dict[str, LayerProfile]:
        """Return the layers that a prediction may read: their kinds, scales and features."""
        profiles = self._assigner(settings).profiles
        if settings.layers is None:
            return profiles
        if not settings.layers or not set(settings.layers) <= set(profiles):
            raise InputError(
                f"layers={settings.layers} does not match the model. "
                f"Choose one or more of: {', '.join(profiles)}."
            )
        return {name: profile for name, profile in profiles.items() if name in settings.layers}

    def expected(self, settings: PredictSettings = _DEFAULTS) -> dict[str, Expected]:
        """Tell the reader of a new cohort what each layer should look like."""
        found = expectations(self.profiles(settings))
        for name in found.keys() & self.summaries.keys() if settings.crosses else ():
            found[name] = replace(found[name], features=self.summaries[name].features)
        return (self.parent.expected(self._for_parent(settings)) if self.parent else {}) | found

    def predict(self, cohort: Any, settings: PredictSettings = _DEFAULTS) -> pd.DataFrame:
        """Return a row for each patient of anything that `read_cohort` takes.

        `subtype` is NaN where the call is withheld, and `reason` says why. Unless a cohort from
        another platform calibrates itself, a patient's probabilities do not depend on the other
        patients, though a cohort that is unlike the training data as a whole gets no calls. A model
        with a `warning` issues it, and repeats it in a column of that name. `omicsnet.predict` does
        the same, with the settings as keywords.
        """
        return self.warned(shown(self._read_any(cohort, settings).calls, self.all_names))

    def embed(self, cohort: Any, settings: PredictSettings = _DEFAULTS) -> pd.DataFrame:
        """Return patients by axes: the coordinates of those who get a call, in the run's space.

        Each is placed by the layers that their call used, and one with fewer layers lies nearer
        to the centre.
        """
        return self._read_any(cohort, settings).embedding()

    def rebuild(
        self, cohort: Any, settings: PredictSettings = _DEFAULTS
    ) -> dict[str, pd.DataFrame]:
        """Predict, for the patients who get a call, each layer that it did not use.

        The values are on the analysis scale, and for mutations they are probabilities.
        """
        return self._read_any(cohort, settings).rebuilt()

    def warned(self, calls: pd.DataFrame) -> pd.DataFrame:
        """Issue the model's `warning`, if it has one, and add it to the table."""
        if self.warning is None:
            return calls
        warnings.warn(self.warning, stacklevel=3)
        return calls.assign(warning=self.warning)

    def assign(self, cohort: Cohort, settings: PredictSettings = _DEFAULTS) -> pd.DataFrame:
        """Predict, keeping the subtypes' original names."""
        return self.read(cohort, settings).calls

    def read(self, cohort: Cohort, settings: PredictSettings = _DEFAULTS) -> Reading:
        """Call every level, and keep what was computed on the way."""
        if self.parent is None or self.within is None:
            level = self.read_level(cohort, settings)
            return Reading(level.calls, level)
        coarse = self.parent.assign(cohort, self._for_parent(settings))
        inside = coarse.index[coarse["subtype"] == self.within]
        fine = self.read_level(cohort.part(inside), settings) if len(inside) else None
        calls = join_levels(coarse, fine.calls if fine else None, self.within, self.subtypes)
        return Reading(calls, fine)

    def read_level(self, cohort: Cohort, settings: PredictSettings = _DEFAULTS) -> Level:
        """Call this level alone."""
        head = at_times(self.head, settings.times)
        profiles, assigner = self._profiles_in(cohort, settings), self._assigner(settings)
        if settings.crosses:
            crossing = cross(self, cohort, settings)
            return Level(*crossing.calls, crossing.values, assigner, crossing)
        values = {name: profile.analysed(cohort.layers[name]) for name, profile in profiles.items()}
        judged = {
            name: judge_layer(profile, cohort.layers[name], values[name], settings.min_coverage)
            for name, profile in profiles.items()
        }
        guarded = guard(assigner, judged, cohort.patients, withhold=settings.withhold)
        if head is None:
            calls: Calls = make_calls(assigner, self.subtypes, values, guarded), {}
        else:
            calls = guarded_calls(head, assigner, cohort, values, guarded)
        return Level(*calls, lambda: values, assigner)

    def unchecked(self, calls: pd.DataFrame, settings: PredictSettings = _DEFAULTS) -> pd.Index:
        """Return the patients who were called, though none of their layers can reject noise."""
        if settings.crosses:
            return calls.index[:0]
        coverage = calls.filter(
            [f"coverage_{name}" for name, p in self.profiles(settings).items() if rejects_noise(p)]
        )
        checked = (coverage >= settings.min_coverage).any(axis=1)
        return calls.index[(calls["source"] != "withheld") & ~checked]

    def probabilities(self, values: LayerValues) -> pd.DataFrame:
        """Return patients by subtypes from analysis-scale values, with no checks at all."""
        if self.head is not None:
            raise InputError("A model of a target has no unchecked probabilities. Use predict.")
        present = {name: pd.Series(1, values[name].index) for name in self.layers if name in values}
        usable = pd.DataFrame(present).notna()
        probabilities, _ = self.assigner.probabilities(values, usable)
        return pd.DataFrame(probabilities, usable.index, list(self.subtypes))

    @refusing_bad_paths()
    def save(self, folder: str | Path) -> None:
        """Write the model into a folder that holds none, for `load_model`."""
        if not isinstance(folder, str | os.PathLike):
            raise wrong_type("folder", folder, "a path")
        storage.save(self, user_path(folder))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a run folder, or the model folder inside one."""
        folder = model_folder(user_path(path))
        if not any((folder / name).exists() for name in (storage.DESCRIPTION, storage.ARRAYS)):
            raise InputError(
                f"{path} holds no model. Give the folder of a finished run; one that found no "
                "subtypes, or stopped before classify, has none."
            )
        return storage.load(cls, folder, migrate)

    @refusing_bad_paths()
    def _read_any(self, cohort: Any, settings: PredictSettings) -> Reading:
        if not isinstance(settings, PredictSettings):
            raise wrong_type("settings", settings, "them as keywords to omicsnet.predict")
        return self.read(read_cohort(cohort, expected=self.expected(settings)), settings)

    def _for_parent(self, settings: PredictSettings) -> PredictSettings:
        if settings.match.given or settings.calibration or settings.save_calibration:
            raise InputError(
                "A model of two levels takes no case mix and no calibration. Give platform=other "
                "alone, or use the model of the earlier run."
            )
        return replace(settings, panel=None)

    def _assigner(self, settings: PredictSettings) -> Assigner:
        if settings.panel is None:
            return self.assigner
        if self.head is not None:
            raise InputError(
                "A model of a target stores no panel. Leave out panel=, or train on the panel with "
                "features=RUN/tables/panel.tsv."
            )
        if settings.panel not in self.panels:
            known = ", ".join(self.panels) or "none (train with panel.enabled=true)"
            raise InputError(f"The model has no panel for {settings.panel!r}. It has: {known}.")
        return self.panels[settings.panel]

    def _profiles_in(self, cohort: Cohort, settings: PredictSettings) -> dict[str, LayerProfile]:
        wanted = self.profiles(settings)
        found = {name: profile for name, profile in wanted.items() if name in cohort.layers}
        if not found or (settings.layers and len(found) < len(wanted)):
            raise InputError(
                f"{cohort.name} has {', '.join(cohort.layers)}, but this prediction reads "
                f"{', '.join(wanted)}. Name the tables after the model's layers."
            )
        return found


def model_folder(path: Path) -> Path:
    """`path` is a run folder, or a model folder itself."""
    return path / "model" if (path / "model").is_dir() else path
