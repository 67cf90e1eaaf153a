"""Taking each study's own offset and scale out of every feature."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import as_text, examples
from omicsnet.cohort.data import STUDY, Cohort, Layer
from omicsnet.errors import InputError
from omicsnet.prepare.alignment import shared_groups
from omicsnet.prepare.components import principal_components
from omicsnet.settings.prepare import PrepareSettings
from omicsnet.stats.arrays import Floats
from omicsnet.wording import counted, listed

# Smaller studies are taken together, as one.
_MIN_PATIENTS, _OTHERS = 10, "other"
# A study lacks a feature that is missing in more than this share of its patients.
_LACKING = 0.5
# A feature's scale in a study is shrunk to the study's usual one, as by this many patients.
_PRIOR_PATIENTS = 20
_FEATURES, _COMPONENTS = 2000, 10


def study_of(cohort: Cohort, settings: PrepareSettings) -> pd.Series | None:
    """Return every patient's study, or None unless there are several."""
    if settings.study is None or (settings.study == STUDY and STUDY not in cohort.clinical):
        return None
    column = cohort.column(settings.study, setting="prepare.study").map(as_text, na_action="ignore")
    study = column.where(column.map(column.value_counts()) >= _MIN_PATIENTS, _OTHERS)
    if (study == _OTHERS).sum() < _MIN_PATIENTS:  # too few to have an effect of their own
        study = study.replace(_OTHERS, study.mode()[0])
    if study.nunique() < 2 and settings.study != STUDY:
        raise InputError(
            f"prepare.study names {settings.study!r}, which has no two values of {_MIN_PATIENTS} "
            "patients or more. Name a column of studies."
        )
    return study if study.nunique() > 1 else None


@dataclass(frozen=True)
class StudyEffects:
    """By layer, as studies by features: what carries a study onto the largest one's scale."""

    # The features that every study has, for the layers that are not adjusted too.
    features: dict[str, pd.Index]
    slopes: dict[str, pd.DataFrame]
    offsets: dict[str, pd.DataFrame]
    notes: tuple[str, ...]

    def removed_from(self, cohort: Cohort, study: pd.Series) -> Cohort:
        """Adjust each patient alone. Those of a study that it never saw stay as they are."""
        layers = dict(cohort.layers)
        for name, features in self.features.items():
            layer = layers[name]
            if name not in self.slopes:
                layers[name] = replace(layer, values=layer.values[features])
                continue
            own, values = study[layer.patients], layer.analysed[features]
            values = values * self.slopes[name].reindex(own, fill_value=1).to_numpy()
            values += self.offsets[name].reindex(own, fill_value=0).to_numpy()
            values = values.clip(0, 1) if layer.scale == "beta" else values
            scale = "log" if layer.scale in ("counts", "linear") else layer.scale
            layers[name] = replace(layer, values=values.astype(np.float32), scale=scale)
        return replace(cohort, layers=layers, study=study, notes=(*cohort.notes, *self.notes))


def without_study_effects(
    cohort: Cohort, study: pd.Series | None, layers: Sequence[str] | None = None
) -> Cohort:
    """Put all the studies on the largest one's scale."""
    if study is None or study.nunique() < 2:
        return cohort
    return fit_study_effects(cohort, study, layers).removed_from(cohort, study)


def fit_study_effects(
    cohort: Cohort, study: pd.Series, layers: Sequence[str] | None = None
) -> StudyEffects:
    """Match each feature's mean and SD between studies, within groups that `layers` show."""
    features = {name: _in_every_study(layer, study) for name, layer in cohort.layers.items()}
    notes = [
        f"{name}: left out {counted(lost, 'feature')} that some study lacks."
        for name, kept in features.items()
        if (lost := cohort.layers[name].values.shape[1] - len(kept))
    ]
    study = study[cohort.patients]
    tables = {
        name: _Table(layer.analysed[features[name]], study)
        for name, layer in cohort.layers.items()
        if layer.scale not in ("binary", "calls") and study[layer.patients].nunique() > 1
    }
    showing = [table for name, table in tables.items() if layers is None or name in layers]
    # A study's SDs include the differences between its groups, so both are found again.
    for _ in range(2):
        groups = _groups([t for t in showing if len(t.sizes) == study.nunique()], study)
        for table in tables.values():
            table.fit(groups)
    if as_read := [name for name, v in cohort.layers.items() if v.scale in ("binary", "calls")]:
        notes.append(f"{listed(as_read)}: calls are not adjusted for the study.")
    lines = {name: table.line() for name, table in tables.items()}
    slopes, offsets = ({name: line[i] for name, line in lines.items()} for i in range(2))
    return StudyEffects(features, slopes, offsets, tuple(notes))


def _in_every_study(layer: Layer, study: pd.Series) -> pd.Index:
    has = layer.values.isna().groupby(study[layer.patients]).mean() <= _LACKING
    if has.all().sum() < min(2, has.shape[1]):
        names = "; ".join(f"{n}: {examples(row.index[row], 3)}" for n, row in has.iterrows())
        raise InputError(
            f"The studies have no {layer.name} features in common ({names}). Name the features "
            "alike, or take the layer out of the cohort."
        )
    return has.columns[has.all()]


class _Table:
    """One layer, centred in each study."""

    def __init__(self, values: pd.DataFrame, study: pd.Series) -> None:
        self.study = study[values.index]
        by_study = values.groupby(self.study)
        self.means, self.sizes = by_study.mean(), by_study.size()
        self.centred = (values - self.means.loc[self.study].to_numpy()).fillna(0)
        self.spreads, self.shifts = self._spreads(self.centred), 0 * self.means

    def standard(self) -> pd.DataFrame:
        return self.centred / self.spreads.loc[self.study].to_numpy()

    def fit(self, groups: pd.DataFrame) -> None:
        """Find the groups' effects within studies. A group that one study has alone gets none."""
        members = groups.loc[self.study.index]
        mixes = members.groupby(self.study).mean()
        design = (members - mixes.loc[self.study].to_numpy()).to_numpy(np.float32)
        standard, ridge = self.standard(), np.eye(design.shape[1], dtype=np.float32)
        effects = np.linalg.solve(design.T @ design + ridge, design.T @ standard.to_numpy())
        left = (standard - design @ effects) * self.spreads.loc[self.study].to_numpy()
        self.spreads = self._spreads(left)
        effects = np.linalg.solve(design.T @ design + ridge, design.T @ self.standard().to_numpy())
        self.shifts = pd.DataFrame(mixes.to_numpy() @ effects, mixes.index, self.means.columns)

    def line(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        largest = self.sizes.idxmax()
        spread = self.spreads.loc[largest]
        slopes, shifts = spread / self.spreads, self.shifts - self.shifts.loc[largest]
        return slopes, self.means.loc[largest] + spread * shifts - slopes * self.means

    def _spreads(self, left: pd.DataFrame) -> pd.DataFrame:
        variances = np.square(left).groupby(self.study).mean()
        typical = variances.mean(axis=1).clip(lower=1e-12)
        usual = np.outer(typical, variances.div(typical, axis=0).mean() + 1e-6)
        weight = (self.sizes / (self.sizes + _PRIOR_PATIENTS)).to_numpy()[:, None]
        return np.sqrt(variances * weight + usual * (1 - weight)).astype(np.float32)


def _groups(tables: list[_Table], study: pd.Series) -> pd.DataFrame:
    """Return patients by groups, from the layers that every study has."""
    scores: list[Floats] = []
    implied: list[Floats] = []
    doubt: list[Floats] = []
    for table in tables:
        features = table.centred.var().nlargest(_FEATURES).index
        standard = table.standard()[features].clip(-5, 5)
        found = principal_components(standard.to_numpy(), _COMPONENTS)
        axes, variances = found.loadings[:, : found.signal], found.variances[: found.signal]
        scores.append((standard @ axes).reindex(study.index, fill_value=0).to_numpy())
        # Offsets that are independent between features hardly move a study along these axes.
        means = table.means[features].sub(table.means[features].mean(axis=1), axis=0)
        apart = ((means - means.mean()) / table.spreads[features].mean()).to_numpy()
        implied.append(apart @ axes)
        doubt.append(np.square(apart - implied[-1] @ axes.T).mean(axis=1)[:, None] + variances)
    if not any(block.size for block in scores):
        return pd.DataFrame(1.0, study.index, [0])
    codes = pd.factorize(study, sort=True)[0]
    members = shared_groups(np.hstack(scores), codes, np.hstack(implied), np.hstack(doubt))
    return pd.DataFrame(members, study.index)
