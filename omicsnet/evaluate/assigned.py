"""Do the subtypes foretell survival in the patients who took no part in finding them?"""

import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.evaluate.held_out import uncommon_patients
from omicsnet.evaluate.outcomes import AssignedSurvival
from omicsnet.evaluate.prognosis import compare_survival
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.settings.train import TrainSettings
from omicsnet.training.results import Embedding
from omicsnet.wording import counted, endpoint_name, listed, p_text, words

ALL_LAYERS = "all"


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
