"""Taking each study's own offset and scale out of every feature."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import as_text, examples
from omicsnet.cohort.data import STUDY, Cohort, Layer
from omicsnet.cohort.scales import CALL_SCALES
from omicsnet.errors import InputError
from omicsnet.prepare.alignment import shared_groups
from omicsnet.prepare.components import principal_components
from omicsnet.stats.arrays import Floats
from omicsnet.wording import counted

# A smaller study's effect cannot be told from its patients' own values.
_MIN_PATIENTS, _FEWEST_FITTED = 5, 3
# A study lacks a feature that is missing in more than this share of its patients.
_LACKING = 0.5
# A feature's scale in a study is shrunk to the study's usual one, as by this many patients.
_PRIOR_PATIENTS = 20
_FEATURES, _COMPONENTS = 2000, 10


def study_of(cohort: Cohort, column: str | None) -> pd.Series | None:
    """Return every patient's study, or None unless there are several."""
    if column is None or (column == STUDY and STUDY not in cohort.clinical):
        return None
    study = cohort.column(column, setting="prepare.study").map(as_text).replace("", "unknown")
    # Values that few patients share are their numbers within a study.
    if study.nunique() > 1 and study.map(study.value_counts()).median() >= _MIN_PATIENTS:
        return study
    if column != STUDY:
        raise InputError(
            f"The studies are to be in {column!r}, which has {counted(study.nunique(), 'value')} "
            f"among {len(study):,} patients. Name a column that puts them in several groups."
        )
    return None


def without_small_studies(cohort: Cohort, column: str | None) -> Cohort:
    """Leave out the studies that are too small to be put on the others' scale."""
    if cohort.study is not None or (study := study_of(cohort, column)) is None:
        return cohort
    small = study.map(study.value_counts()) < _MIN_PATIENTS
    if not small.any():
        return cohort
    note = (
        f"Left out {counted(small.sum(), 'patient')} of studies with under {_MIN_PATIENTS} "
        f"({examples(study[small].unique())}); predict with platform=other can call them."
    )
    steps = (*cohort.attrition, (f"in a study of {_MIN_PATIENTS} or more", int((~small).sum())))
    return replace(cohort.part(study.index[~small]), attrition=steps, notes=(*cohort.notes, note))


def without_study_effects(
    cohort: Cohort,
    study: pd.Series | None,
    layers: Sequence[str] | None = None,
    fitted_to: pd.Index | None = None,
) -> Cohort:
    """Give each feature the largest study's mean and SD, within groups of like patients.

    The groups are sought in `layers`. The effects are those of the patients `fitted_to`.
    """
    if cohort.study is not None or study is None or (study := study[cohort.patients]).nunique() < 2:
        return cohort
    training = study if fitted_to is None else study[study.index.isin(fitted_to)]
    adjusted, tables = {}, {}
    notes = [f"The {study.nunique()} studies were put on one scale; prepare.study changes that."]
    for name, layer in cohort.layers.items():
        features = _in_every_study(layer, study)
        if lost := layer.values.shape[1] - len(features):
            notes.append(f"{name}: left out {counted(lost, 'feature')} that some study lacks.")
        adjusted[name] = replace(layer, values=layer.values[features])
        if layer.scale in CALL_SCALES:
            notes.append(f"{name}: calls are not adjusted for the study.")
        elif study[layer.patients].nunique() > 1:
            own = training[training.index.isin(layer.patients)]
            if len(own := own[own.map(own.value_counts()) >= _FEWEST_FITTED]):
                tables[name] = _Table(layer.analysed[features], own)
    showing = [table for name, table in tables.items() if layers is None or name in layers]
    # A study's SDs include the differences between its groups, so both are found again.
    for _ in range(2):
        found = {}
        for table in tables.values():
            # The groups come from the layers that all of this layer's studies have.
            if (names := frozenset(table.sizes.index)) not in found:
                common = [other for other in showing if names <= set(other.sizes.index)]
                found[names] = _groups(common or [table], training[training.isin(names)])
        for table in tables.values():
            table.fit(*found[frozenset(table.sizes.index)])
    for name, table in tables.items():
        layer = cohort.layers[name]
        values = table.adjusted(layer.analysed[table.means.columns], study)
        values = values.clip(0, 1) if layer.scale == "beta" else values
        scale = "log" if layer.scale in ("counts", "linear") else layer.scale
        adjusted[name] = replace(layer, values=values.astype(np.float32), scale=scale)
    return replace(cohort, layers=adjusted, study=study, notes=(*cohort.notes, *notes))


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
        values = values[values.index.isin(study.index)]
        self.study = study[values.index]
        by_study = values.groupby(self.study)
        self.means, self.sizes = by_study.mean(), by_study.size()
        self.centred = (values - self.means.loc[self.study].to_numpy()).fillna(0)
        self.spreads, self.shifts = self._spreads(self.centred), 0 * self.means

    def standard(self) -> pd.DataFrame:
        return self.centred / self.spreads.loc[self.study].to_numpy()

    def fit(self, groups: pd.DataFrame, alike: pd.Index) -> None:
        """Find the groups' effects within studies. A group that one study has alone gets none."""
        members = groups.loc[self.study.index]
        mixes = members.groupby(self.study).mean()
        design = (members - mixes.loc[self.study].to_numpy()).to_numpy(np.float32)
        standard, ridge = self.standard(), np.eye(design.shape[1], dtype=np.float32)
        effects = np.linalg.solve(design.T @ design + ridge, design.T @ standard.to_numpy())
        left = (standard - design @ effects) * self.spreads.loc[self.study].to_numpy()
        self.spreads = self._spreads(left)
        effects = np.linalg.solve(design.T @ design + ridge, design.T @ self.standard().to_numpy())
        mixes.loc[mixes.index.isin(alike)] = members[self.study.isin(alike)].mean().to_numpy()
        self.shifts = pd.DataFrame(mixes.to_numpy() @ effects, mixes.index, self.means.columns)

    def adjusted(self, values: pd.DataFrame, study: pd.Series) -> pd.DataFrame:
        """A study that took no part in the fit is given the means and SDs of those that did."""
        largest, own = self.sizes.idxmax(), study[values.index]
        spread, shifts = self.spreads.loc[largest], self.shifts - self.shifts.loc[largest]
        slopes = spread / self.spreads
        offsets = self.means.loc[largest] + spread * shifts - slopes * self.means
        found = values * slopes.reindex(own).to_numpy() + offsets.reindex(own).to_numpy()
        fitted = found.loc[self.study.index]
        for _, new in values[~own.isin(self.sizes.index)].groupby(own):
            standard = (new - new.mean()) / new.std(ddof=0).clip(lower=1e-6)
            found.loc[new.index] = (standard * fitted.std() + fitted.mean()).astype(found.dtypes)
        return found

    def _spreads(self, left: pd.DataFrame) -> pd.DataFrame:
        variances = np.square(left).groupby(self.study).mean()
        typical = variances.mean(axis=1).clip(lower=1e-12)
        usual = np.outer(typical, variances.div(typical, axis=0).mean() + 1e-6)
        weight = (self.sizes / (self.sizes + _PRIOR_PATIENTS)).to_numpy()[:, None]
        return np.sqrt(variances * weight + usual * (1 - weight)).astype(np.float32)


def _groups(tables: list[_Table], study: pd.Series) -> tuple[pd.DataFrame, pd.Index]:
    """Return patients by groups, and the studies that are taken to have one case mix."""
    codes, names = pd.factorize(study, sort=True)
    scores: list[Floats] = []
    implied: list[Floats] = []
    doubt: list[Floats] = []
    for table in tables:
        features = table.centred.var().nlargest(_FEATURES).index
        standard = table.standard()[features].clip(-5, 5)
        found = principal_components(standard.to_numpy(), _COMPONENTS)
        axes = found.loadings[:, : found.signal]
        scores.append((standard @ axes).reindex(study.index, fill_value=0).to_numpy())
        # Offsets that are independent between features hardly move a study along these axes.
        means = table.means.loc[names, features]
        means = means.sub(means.mean(axis=1), axis=0)
        apart = ((means - means.mean()) / table.spreads[features].mean()).to_numpy()
        implied.append(apart @ axes)
        off_axes = np.square(apart - implied[-1] @ axes.T).mean(axis=1)
        doubt.append(np.outer(off_axes, np.ones(axes.shape[1])))
    if study.nunique() < 2 or not any(block.size for block in scores):
        return pd.DataFrame(1.0, study.index, [0]), names
    members, own = shared_groups(np.hstack(scores), codes, np.hstack(implied), np.hstack(doubt))
    return pd.DataFrame(members, study.index), names[~own]
