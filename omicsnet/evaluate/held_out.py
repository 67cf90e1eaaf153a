"""Survival of patients whom the method, or a refit of it, never saw."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.evaluate.hazards import Patients, linear_risk, ratios
from omicsnet.evaluate.outcomes import AssignedSurvival, ConcordanceGain, HeldOutSurvival
from omicsnet.evaluate.prognosis import compare_survival
from omicsnet.evaluate.replication import Refit
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Bools, Floats
from omicsnet.stats.categories import encode
from omicsnet.stats.cox import fit_cox, fit_each
from omicsnet.stats.survival import logrank, risk_concordance
from omicsnet.training.results import Embedding
from omicsnet.wording import counted, endpoint_name, listed, p_text, words

ALL_LAYERS = "all"


def uncommon_patients(cohort: Cohort, discovery: pd.Index, settings: TrainSettings) -> pd.Index:
    """Return the patients outside discovery who meet its limits on follow-up."""
    time = cohort.endpoints[settings.screen.endpoint]["time"]
    followed = time.between(*settings.prepare.follow_up_days or (0, float("inf")))
    return cohort.patients.intersection(time.index[followed]).difference(discovery)


def held_out_survival(
    cohort: Cohort, labels: pd.Series, refits: Sequence[Refit], endpoint: str
) -> HeldOutSurvival | None:
    """Judge each patient by the first refit that left them out.

    There is no p-value: the refits share patients, so pooled folds are not independent.
    """
    patients = Patients.join(labels, cohort.endpoints[endpoint], cohort.clinical, cohort.study)
    index, fold = patients.subtype.index, np.full(len(patients.time), -1)
    columns = patients.usable(cohort.roles.adjustment)
    design = patients.knowing(columns).design(columns)
    complete, covariates = index.isin(design.index), design.reindex(index).to_numpy(np.float64)
    alone, baseline, combined = np.zeros((3, len(index)))
    for number, refit in enumerate(refits):
        seen = index.isin(refit.coordinates.index)
        test, train = ~seen & (fold < 0), seen & complete
        if not test.any() or not patients.event[train].any():
            continue
        risk = _subtype_risk(cohort, refit, patients, seen)
        fold[test], alone[test] = number, risk[test]
        for scores, x in ((baseline, covariates), (combined, np.column_stack([covariates, risk]))):
            fit = fit_cox(patients.time[train], patients.event[train], x[train])
            scores[test] = linear_risk(x[test], fit)

    judged = fold >= 0
    time, event = patients.time[judged], patients.event[judged]
    if not event.any():
        return None
    ratio = ratios(*fit_each(time, event, (alone[judged, None] > 0).astype(np.float64))).iloc[0]
    rows = judged & complete
    without, with_subtypes = (
        risk_concordance(patients.time[rows], patients.event[rows], scores[rows], fold[rows])
        for scores in (baseline, combined)
    )
    return HeldOutSurvival(
        patients=len(time),
        events=int(event.sum()),
        hazard_ratio=float(ratio["hazard_ratio"]),
        lower=float(ratio["lower"]),
        upper=float(ratio["upper"]),
        concordance=risk_concordance(time, event, alone[judged], fold[judged]),
        over_covariates=ConcordanceGain(columns, without, with_subtypes) if columns else None,
    )


def _subtype_risk(cohort: Cohort, refit: Refit, patients: Patients, seen: Bools) -> Floats:
    """Give everyone the log relative hazard that their nearest subtype has in the refit."""
    index, labels = patients.subtype.index, refit.labels
    if labels.nunique() == 1:
        return np.zeros(len(index))
    codes, names = encode(labels[index[seen]])
    expected = logrank(patients.time[seen], patients.event[seen], codes).expected
    # The half event keeps a subtype without any finite.
    risk = np.log((np.bincount(codes, patients.event[seen]) + 0.5) / (expected + 0.5))

    centres = refit.coordinates.groupby(labels).mean().loc[names].to_numpy()
    values = {
        name: cohort.layers[name].analysed.loc[index[~seen]] for name in refit.embedder.transforms
    }
    placed = refit.embedder.embed(values).loc[index[~seen]].to_numpy()
    subtype = np.zeros(len(index), dtype=np.int64)
    subtype[seen] = codes
    subtype[~seen] = np.square(placed[:, None] - centres).sum(axis=2).argmin(axis=1)
    return np.asarray(risk[subtype])


def assess_assigned(
    cohort: Cohort,
    embedding: Embedding,
    model: SubtypeModel,
    labels: pd.Series,
    settings: TrainSettings,
) -> AssignedSurvival:
    """Compare survival by the calls made from all of a patient's layers, and from each alone.

    These outcomes chose nothing, so the plain log-rank test is valid.
    """
    endpoint = settings.screen.endpoint
    patients = uncommon_patients(cohort, embedding.coordinates.index, settings)
    others = embedding.cohort.subset(patients)
    calls = {ALL_LAYERS: labels.reindex(patients)} | {
        name: model.assign(others.select([name]))["subtype"]
        for name in model.layers
        if len(others.layers[name].patients)
    }
    results = {
        name: compare_survival(cohort, labels, endpoint, settings.prognosis, seed=settings.seed)
        for name, labels in calls.items()
        if labels.notna().any()
    }
    if ALL_LAYERS not in results:
        return AssignedSurvival(
            {}, ("No patient outside discovery could be assigned, to check it.",)
        )
    overall = results[ALL_LAYERS]
    sentences = [
        f"{endpoint_name(endpoint)} of the {counted(overall.patients, 'patient')} assigned after "
        f"discovery gives {p_text(overall.p)} between the subtypes."
    ]
    alone = [
        f"{words(name)} {p_text(result.p)} ({counted(result.patients, 'patient')})"
        for name, result in results.items()
        if name != ALL_LAYERS
    ]
    if len(alone) > 1:
        sentences.append(
            f"Assigned from one assay, not corrected for trying each: {listed(alone)}."
        )
    return AssignedSurvival(results, tuple(sentences))
