"""Cox models of the subtypes beside clinical columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from omicsnet.evaluate.outcomes import ConcordanceGain, CoxModel, Interaction
from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.categories import encode, stratified_folds
from omicsnet.stats.cox import CoxFit, fit_cox, likelihood_ratio_p, proportional_hazards_p
from omicsnet.stats.survival import risk_concordance

# A column with more levels than this is an identifier or a measurement, not a grouping.
MAX_LEVELS = 20
_MIN_KNOWN_SHARE = 0.5
_REFERENCE_EVENTS = 5
Z_95 = special.ndtri(0.975)


@dataclass(frozen=True)
class Patients:
    """One endpoint of some patients, row by row with their subtypes and clinical columns."""

    time: Floats
    event: Bools
    subtype: pd.Series
    clinical: pd.DataFrame
    # Where there are several studies, patients are compared only within their own.
    study: pd.Series | None = None

    @classmethod
    def join(
        cls,
        labels: pd.Series,
        outcome: pd.DataFrame,
        clinical: pd.DataFrame,
        study: pd.Series | None = None,
    ) -> "Patients":
        """Keep those who have both a subtype and the outcome."""
        known = labels.dropna().index.intersection(outcome.index)
        time, event = (outcome.loc[known, name].to_numpy() for name in ("time", "event"))
        study = None if study is None else study[known]
        return cls(time, event, labels[known], clinical.reindex(known), study)

    @property
    def strata(self) -> Ints:
        """Each patient's study, as a number."""
        return np.zeros(len(self.time), int) if self.study is None else encode(self.study)[0]

    def where(self, rows: Bools | pd.Series) -> "Patients":
        keep = np.asarray(rows)
        parts = (None if part is None else part[keep] for part in vars(self).values())
        return Patients(*parts)  # type: ignore[arg-type]

    def censored_at(self, day: float | None) -> "Patients":
        """End everyone's follow-up at `day`. An event on that day still counts."""
        if day is None:
            return self
        return replace(self, time=self.time.clip(max=day), event=self.event & (self.time <= day))

    def knowing(self, columns: Sequence[str]) -> "Patients":
        return self.where(self.clinical[list(columns)].notna().all(axis=1))

    def usable(self, columns: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in columns if why_unusable(self.clinical[name]) is None)

    def design(self, columns: Sequence[str]) -> pd.DataFrame:
        blocks = [_terms(name, self.clinical[name], self.event) for name in columns]
        nothing = pd.DataFrame(index=self.clinical.index, columns=_term_index([]), dtype=float)
        return pd.concat([nothing, *blocks], axis=1)

    def fit(self, design: pd.DataFrame | Floats) -> CoxFit:
        return fit_cox(self.time, self.event, np.asarray(design, np.float64), self.strata)


def why_unusable(values: pd.Series) -> str | None:
    """Say what keeps a clinical column out of a Cox model, if anything does."""
    if values.notna().mean() < _MIN_KNOWN_SHARE:
        return "is missing in most patients"
    if values.nunique() < 2:
        return "is constant"
    if values.nunique() > MAX_LEVELS and not is_measurement(values):
        return f"holds text, with {values.nunique()} different values"
    return None


def is_measurement(values: pd.Series) -> bool:
    """Say whether a column is numeric, with more than two values."""
    return bool(pd.api.types.is_numeric_dtype(values) and values.nunique() > 2)


def as_levels(values: pd.Series) -> pd.Series:
    """Return any column as text, with whole numbers written without a decimal point."""
    return values.astype(object).map(lambda x: str(x).removesuffix(".0"), na_action="ignore")


def ratios(coefficients: Floats, errors: Floats) -> pd.DataFrame:
    """Return hazard ratios with their 95% intervals and Wald p-values."""
    with np.errstate(over="ignore"):
        return pd.DataFrame(
            {
                "hazard_ratio": np.exp(coefficients),
                "lower": np.exp(coefficients - Z_95 * errors),
                "upper": np.exp(coefficients + Z_95 * errors),
                "p": special.chdtrc(1, (coefficients / errors) ** 2),
            }
        )


def cox_model(patients: Patients, columns: Sequence[str], reference: str) -> CoxModel | None:
    """Fit the subtypes and `columns` on the patients who have them all, if any has an event."""
    patients = patients.knowing(columns)
    if not patients.event.any() or patients.subtype.nunique() < 2:
        return None
    subtypes = _terms("subtype", patients.subtype, patients.event, reference)
    covariates = patients.design(columns)
    design = pd.concat([subtypes, covariates], axis=1)
    fit, each = patients.fit(design), np.arange(design.shape[1])
    tested = [each[: subtypes.shape[1]], *each[:, None]]
    proportional = proportional_hazards_p(
        patients.time, patients.event, design.to_numpy(np.float64), fit, tested, patients.strata
    )
    terms = design.columns.to_frame(index=False).join(ratios(fit.coefficients, fit.errors))
    terms.index = pd.Index((terms["column"] + " " + terms["level"]).str.strip(), name="term")
    return CoxModel(
        terms.assign(proportional_p=proportional[1:]),
        tuple(columns),
        len(patients.time),
        int(patients.event.sum()),
        likelihood_ratio_p(fit, patients.fit(covariates)),
        float(proportional[0]),
    )


def ratio_of(patients: Patients, marked: pd.Series) -> pd.DataFrame:
    """Return one row: the hazard ratio of the marked patients against the others."""
    if not patients.event.any():
        return ratios(*np.full((2, 1), np.nan))
    fit = patients.fit(marked.to_numpy(np.float64)[:, None])
    return ratios(fit.coefficients, fit.errors)


def by_study(patients: Patients) -> pd.DataFrame:
    """Return each subtype's hazard ratio against the rest, in each study and then in all."""
    assert patients.study is not None
    parts = {name: patients.where(patients.study == name) for name in encode(patients.study)[1]}
    rows = {
        (subtype, study): ratio_of(part, part.subtype == subtype).assign(
            patients=len(part.time), events=part.event.sum()
        )
        for subtype in encode(patients.subtype)[1]
        for study, part in (*parts.items(), ("All, stratified", patients))
    }
    return pd.concat(rows, names=["subtype", "study"]).droplevel(-1).reset_index()


def concordance_gain(
    patients: Patients, columns: Sequence[str], *, folds: int, seed: int
) -> ConcordanceGain | None:
    """Cross-validate Cox models without and with the subtypes."""
    patients = patients.knowing(columns)
    if patients.event.sum() < 2 * folds:
        return None
    covariates = patients.design(columns).to_numpy(np.float64)
    subtypes = _terms("subtype", patients.subtype, patients.event).to_numpy(np.float64)
    fold = stratified_folds(patients.event.astype(np.int64), folds, seed)
    without, with_subtypes = (
        _held_out_concordance(patients, x, fold)
        for x in (covariates, np.hstack([covariates, subtypes]))
    )
    return ConcordanceGain(tuple(columns), without, with_subtypes)


def _held_out_concordance(patients: Patients, x: Floats, fold: Ints) -> float:
    risk = np.zeros(len(x))
    for held_out in (fold == number for number in np.unique(fold)):
        fit = patients.where(~held_out).fit(x[~held_out])
        risk[held_out] = linear_risk(x[held_out], fit)
    # Scores of different folds come from different models, so pairs stay within a fold.
    within = fold + (fold.max() + 1) * patients.strata
    return risk_concordance(patients.time, patients.event, risk, within)


def linear_risk(x: Floats, fit: CoxFit) -> Floats:
    """Like patients must tie exactly, which a matrix product's rounding does not promise."""
    return np.asarray((x * fit.weights).sum(axis=1))


def interaction(patients: Patients, treatment: str, columns: Sequence[str]) -> Interaction:
    """Estimate the treatment's effect in each subtype, and test whether one effect would do."""
    columns = [name for name in columns if name != treatment]
    patients = patients.knowing([treatment, *columns])
    if not patients.event.any() or patients.clinical[treatment].nunique() < 2:
        return Interaction(treatment, pd.DataFrame(), None)
    subtypes = _terms("subtype", patients.subtype, patients.event)
    base = pd.concat([subtypes, patients.design(columns)], axis=1)
    arms = patients.design([treatment])
    members = {name: patients.subtype == name for name in encode(patients.subtype)[1]}
    crossed = pd.concat({name: arms.mul(rows, axis=0) for name, rows in members.items()}, axis=1)
    fit = patients.fit(np.hstack([crossed, base]))

    effects = crossed.columns.droplevel(1).to_frame(False, ["subtype", "level", "reference"])
    effects["patients"] = [members[name].sum() for name in effects["subtype"]]
    effects["events"] = [patients.event[members[name]].sum() for name in effects["subtype"]]
    p = likelihood_ratio_p(fit, patients.fit(pd.concat([arms, base], axis=1)))
    effects = effects.join(ratios(fit.coefficients, fit.errors))
    return Interaction(treatment, effects, None if np.isnan(p) else p)


def _terms(
    name: str, values: pd.Series, event: Bools, reference: str | None = None
) -> pd.DataFrame:
    """Return a measurement as it is, or an indicator of each level but the reference."""
    if is_measurement(values):
        x, labels = values.to_numpy(np.float64)[:, None], [(name, "", "")]
    else:
        codes, levels = encode(values if reference is not None else as_levels(values))
        # Against a level with hardly any events, no ratio could be estimated.
        events = np.bincount(codes, event).clip(max=_REFERENCE_EVENTS)
        base = levels.index(reference) if reference in levels else int(events.argmax())
        others = np.delete(np.arange(len(levels)), base)
        x = (codes[:, None] == others).astype(np.float64)
        labels = [(name, levels[i], levels[base]) for i in others]
    return pd.DataFrame(x, values.index, _term_index(labels))


def _term_index(labels: list[tuple[str, str, str]]) -> pd.MultiIndex:
    return pd.MultiIndex.from_tuples(labels, names=["column", "level", "reference"])
