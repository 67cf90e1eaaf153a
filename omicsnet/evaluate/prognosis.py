"""Do the subtypes differ in outcome?"""

import itertools
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from omicsnet.cohort.clinical.completeness import not_tested, one_sided_gaps
from omicsnet.cohort.data import Cohort
from omicsnet.errors import InputError
from omicsnet.evaluate import hazards
from omicsnet.evaluate.hazards import MAX_LEVELS, Patients, as_levels, is_measurement
from omicsnet.evaluate.outcomes import EndpointSurvival, Prognosis, Selection, Strata
from omicsnet.evaluate.restricted_means import compare_restricted_means
from omicsnet.evaluate.sentences import prognosis_sentences
from omicsnet.settings.survival import PrognosisSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.categories import encode, natural_order
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.survival import kaplan_meier, logrank, median_time, permutation_logrank

_BAND = ["survival", "lower", "upper"]
_GROUP_COLUMNS = ["patients", "events", "expected", "median", "median_lower", "median_upper"]


def check_prognosis(cohort: Cohort, settings: TrainSettings) -> None:
    """Refuse settings that name a clinical column which cannot serve, before anything is fitted."""
    if settings.screen.enabled and settings.prognosis.censor_at_days is not None:
        raise InputError(
            "prognosis.censor_at_days cannot be used where survival chooses the features: the "
            "corrected p-value must rest on the same follow-up as that choice. Censor the times "
            "in the clinical table, or leave the setting out."
        )
    named = [
        ("prognosis.strata", settings.prognosis.strata),
        ("prognosis.treatment", settings.prognosis.treatment),
        *(("screen.independent_of", name) for name in settings.screen.independent_of or ()),
    ]
    for setting, name in named:
        if name is None:
            continue
        values = cohort.column(name, setting=setting)
        is_dose = setting == "prognosis.treatment" and is_measurement(values)
        if not is_dose and not 2 <= values.nunique() <= MAX_LEVELS:
            raise InputError(
                f"{setting} names {name!r}, which has {values.nunique()} distinct values. "
                f"Name a column that puts patients in 2 to {MAX_LEVELS} groups."
            )


def assess_prognosis(
    cohort: Cohort,
    labels: pd.Series,
    settings: PrognosisSettings,
    *,
    seed: int = 0,
    level: float = 0.05,
    selection: Selection | None = None,
    reference: str | None = None,
) -> Prognosis:
    """Compare the subtypes on every endpoint.

    Hazard ratios are against `reference`, by default the largest subtype that has an event.
    Where survival chose the features, `selection` supplies the p-values that allow for that.
    """
    endpoints, clinical = {}, cohort.clinical.reindex(labels.dropna().index)
    withheld = [n.partition(". ")[0] for n in cohort.notes if n.startswith(not_tested("os"))]
    for name in sorted(cohort.endpoints, key=lambda name: name != "os"):
        # Reading judged the whole clinical table, and these patients may be one study of it.
        timed, events = clinical[f"{name}_time"].notna(), clinical[f"{name}_event"]
        if gaps := one_sided_gaps(timed, events, death=name == "os"):
            withheld.append(f"{not_tested(name)}: {gaps}")
            continue
        result = compare_survival(cohort, labels, name, settings, seed=seed)
        if result.p is not None:
            patients = Patients.join(labels, cohort.endpoints[name], cohort.clinical, cohort.study)
            patients = patients.censored_at(settings.censor_at_days)
            result = _with_models(result, patients, cohort, settings, seed, reference, level)
            if selection is not None:
                result = _after_selection(result, selection)
        endpoints[name] = result
    # A column that passes here can fail only among those who have the endpoint.
    reasons = {
        name: hazards.why_unusable(clinical[name]) or "says too little about these patients"
        for name in cohort.roles.adjustment
    }
    sentences = prognosis_sentences(endpoints, withheld, reasons, level)
    return Prognosis(endpoints, sentences)


def compare_survival(
    cohort: Cohort, labels: pd.Series, endpoint: str, settings: PrognosisSettings, *, seed: int = 0
) -> EndpointSurvival:
    """Return the Kaplan-Meier curves, medians and log-rank test alone."""
    patients = Patients.join(labels, cohort.endpoints[endpoint], cohort.clinical[[]], cohort.study)
    patients = patients.censored_at(settings.censor_at_days)
    codes, names = encode(patients.subtype)
    curves = group_curves(patients)
    expected = logrank(patients.time, patients.event, codes, patients.strata).expected
    groups = [
        [
            curve["at_risk"].iloc[0],
            curve["events"].sum(),
            expected[i],
            *curve[_BAND].apply(median_time),
        ]
        for i, curve in enumerate(curves.values())
    ]
    p, test = _logrank_p(patients, settings, seed)
    return EndpointSurvival(
        endpoint,
        patients=len(codes),
        events=int(patients.event.sum()),
        excluded=int(labels.count()) - len(codes),
        curves=curves,
        groups=pd.DataFrame(groups, pd.Index(names, name="subtype"), _GROUP_COLUMNS),
        p=None if np.isnan(p) else p,
        test=test,
        censored_at=settings.censor_at_days,
    )


def _with_models(
    result: EndpointSurvival,
    patients: Patients,
    cohort: Cohort,
    settings: PrognosisSettings,
    seed: int,
    reference: str | None,
    level: float,
) -> EndpointSurvival:
    if reference is None or reference not in result.groups.index:
        reference = str(result.groups.query("events > 0")["patients"].idxmax())
    columns = patients.usable(cohort.roles.adjustment)
    # The cohort may spell a name otherwise than the user typed it.
    strata, treatment = (
        name and str(cohort.column(name, setting="prognosis").name)
        for name in (settings.strata, settings.treatment)
    )
    unadjusted = hazards.cox_model(patients, (), reference)
    adjusted = hazards.cox_model(patients, columns, reference) if columns else None
    varying = any(model and model.proportional_p < level for model in (unadjusted, adjusted))
    return replace(
        result,
        pairs=_pairs(patients, settings, seed),
        unadjusted=unadjusted,
        adjusted=adjusted,
        restricted_means=compare_restricted_means(result, reference) if varying else None,
        concordance=hazards.concordance_gain(patients, columns, folds=settings.folds, seed=seed),
        strata=_strata(patients, strata, settings, seed) if strata else None,
        interaction=hazards.interaction(patients, treatment, columns) if treatment else None,
        by_study=None if patients.study is None else hazards.by_study(patients),
    )


def _after_selection(result: EndpointSurvival, selection: Selection) -> EndpointSurvival:
    # Folds of these patients are not held out: their outcomes helped to make the subtypes.
    held_out = selection.held_out if result.endpoint == selection.endpoint else None
    return replace(
        result,
        p=selection.p[result.endpoint],
        test="selection",
        optimistic_p=result.p,
        concordance=None if held_out is None else held_out.over_covariates,
    )


def _logrank_p(
    patients: Patients, settings: PrognosisSettings, seed: int
) -> tuple[float, Literal["log-rank", "permutation"]]:
    data = patients.time, patients.event, encode(patients.subtype)[0]
    test = logrank(*data, patients.strata)
    # A large group that dies early expects few events, but is not small.
    events = np.maximum(
        test.expected, np.bincount(data[2][patients.event], minlength=len(test.expected))
    )
    if test.df == 0 or events.min() >= settings.min_expected_events:
        return test.p, "log-rank"
    p = permutation_logrank(*data, patients.strata, permutations=settings.permutations, seed=seed)
    return p, "permutation"


def group_curves(patients: Patients) -> dict[str, pd.DataFrame]:
    curves = {}
    for name in natural_order(patients.subtype):
        group = patients.where(patients.subtype == name)
        curve = kaplan_meier(group.time, group.event)
        start = pd.DataFrame([[1.0, 1.0, 1.0, len(group.time), 0, 0]], [0.0], curve.columns)
        curves[name] = pd.concat([start, curve]).rename_axis("time")
    return curves


def _pairs(patients: Patients, settings: PrognosisSettings, seed: int) -> pd.DataFrame:
    rows, estimates = [], []
    for first, second in itertools.combinations(natural_order(patients.subtype), 2):
        pair = patients.where(patients.subtype.isin([first, second]))
        rows.append((first, second, _logrank_p(pair, settings, seed)[0]))
        estimates.append(hazards.ratio_of(pair, pair.subtype == second))
    table = pd.DataFrame(rows, columns=["first", "second", "p"])
    table["q"] = benjamini_hochberg(table["p"])
    return table.join(pd.concat(estimates, ignore_index=True).drop(columns="p"))


def _strata(patients: Patients, column: str, settings: PrognosisSettings, seed: int) -> Strata:
    patients = patients.knowing([column])
    strata, levels = encode(as_levels(patients.clinical[column]))
    within = {level: patients.where(strata == i) for i, level in enumerate(levels)}
    rows = [(len(p.time), p.event.sum(), _logrank_p(p, settings, seed)[0]) for p in within.values()]
    crossed = strata + len(levels) * patients.strata
    p = logrank(patients.time, patients.event, encode(patients.subtype)[0], crossed).p
    return Strata(
        column,
        pd.DataFrame(rows, pd.Index(levels, name="level"), ["patients", "events", "p"]),
        None if np.isnan(p) else p,
        {level: group_curves(group) for level, group in within.items()},
    )
