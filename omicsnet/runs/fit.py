"""The whole fit: discovery, classifiers, a call for every patient, and the model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omicsnet.cluster.results import Clustering
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.evaluate.assays import train_and_test
from omicsnet.heads.metrics import AssayTable
from omicsnet.model.calls import calls_table, shown
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.model.summaries import summarise
from omicsnet.prepare.set_aside import SetAside
from omicsnet.progress import Stopwatch
from omicsnet.settings.predict import PredictSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.categories import encode
from omicsnet.training.assigner import build_assigner
from omicsnet.training.inputs import check_classifier
from omicsnet.training.results import Discovery
from omicsnet.training.routes import Task
from omicsnet.training.runtime import Runtime
from omicsnet.training.search import search


@dataclass(frozen=True, repr=False)
class Fit:
    discovery: Discovery
    # A row for every patient with an embedded layer; None where the run stopped after embedding.
    calls: pd.DataFrame | None = None
    # Both are None where there are no subtypes, or the run stopped before classifying.
    assays: AssayTable | None = None
    model: SubtypeModel | None = None

    def __repr__(self) -> str:
        return f"Fit(patients by subtype: {self.labels.value_counts().to_dict()})"

    @property
    def labels(self) -> pd.Series:
        """The subtype of everyone who has one, whether clustered or predicted."""
        if self.calls is None:
            return pd.Series(dtype=object, name="subtype")
        return self.calls["subtype"].dropna()


def fit_subtypes(
    cohort: Cohort,
    settings: TrainSettings,
    *,
    references: References | None = None,
    runtime: Runtime | None = None,
    stopwatch: Stopwatch | None = None,
) -> Fit:
    """Find subtypes, and learn to assign patients to them."""
    check_classifier(cohort, settings)
    references, stopwatch = references or References(), stopwatch or Stopwatch()
    runtime = runtime or Runtime(settings.trainer, settings.seed)
    discovery = search(cohort, settings, references, runtime, stopwatch)
    return call_everyone(cohort, discovery, settings, references, runtime, stopwatch)


def call_everyone(
    cohort: Cohort,
    discovery: Discovery,
    settings: TrainSettings,
    references: References,
    runtime: Runtime,
    stopwatch: Stopwatch,
) -> Fit:
    """Train the classifiers, and give each of the cohort's patients a row."""
    fit = classify(discovery, settings, references=references, runtime=runtime, stopwatch=stopwatch)
    if fit.calls is None:
        return fit
    everyone = cohort.select(settings.layers).patients
    calls = _with_the_rest(fit.calls, everyone, discovery.set_aside)
    if (whole := settings.within.subtype) and "p_C1" in calls:  # nothing finer was found
        calls = shown(calls, {"C1": whole})
    return replace(fit, calls=calls)


def _with_the_rest(calls: pd.DataFrame, everyone: pd.Index, aside: SetAside) -> pd.DataFrame:
    """Give a row to those who took no part. A repeated sample shares its twin's call."""
    if not len(rest := everyone.difference(calls.index)):
        return calls
    rows = calls.reindex([aside.repeats.get(patient, patient) for patient in rest]).set_axis(rest)
    reasons = dict.fromkeys(aside.normals, "The clinical table calls this sample normal tissue.")
    for repeat, kept in aside.repeats.items():
        reasons[repeat] = f"The sample is nearly identical to {kept}, and shares its call."
    rows["reason"] = [
        reasons.get(p, "The patient lacks the layers that were clustered.") for p in rest
    ]
    rows["source"] = np.where(rows["subtype"].notna(), "predicted", "withheld")
    return pd.concat([calls, rows.fillna({"layers": ""})]).reindex(everyone)


def classify(
    discovery: Discovery,
    settings: TrainSettings,
    *,
    references: References | None = None,
    runtime: Runtime | None = None,
    stopwatch: Stopwatch | None = None,
) -> Fit:
    """Go on from subtypes that have been found."""
    clustering, cohort = discovery.clustering, discovery.embedding.cohort
    if clustering is None:
        return Fit(discovery)
    if clustering.k == 1 or settings.stop_after == "cluster":
        return Fit(discovery, _clustered_calls(cohort, clustering, None))
    with (stopwatch or Stopwatch()).stage("classify"):
        labels = clustering.labels.sort_index()
        codes, subtypes = encode(labels)
        task = Task(
            discovery.embedding,
            pd.Series(codes, labels.index),
            tuple(subtypes),
            settings,
            references or References(),
            runtime or Runtime(settings.trainer, settings.seed),
        )
        trained, assays = train_and_test(task)
        if not trained:
            return Fit(discovery, _clustered_calls(cohort, clustering, None), assays)
        style = settings.report
        summaries = summarise(cohort, pd.get_dummies(labels)[list(subtypes)])
        model = SubtypeModel(task.subtypes, build_assigner(task, trained), summaries=summaries)
        model = model.with_style(style.names, style.order, style.colours)
        model = model.with_structure(clustering.structure)
        # These patients are the training data, so none is withheld for being unlike it.
        predicted = model.assign(cohort, PredictSettings(withhold=False))
        return Fit(discovery, _clustered_calls(cohort, clustering, predicted), assays, model)


def _clustered_calls(
    cohort: Cohort, clustering: Clustering, predicted: pd.DataFrame | None
) -> pd.DataFrame:
    """Discovery patients keep their cluster and its consensus, beside the model's probabilities."""
    patients, presence = cohort.patients, cohort.presence
    layers = pd.Series([",".join(presence.columns[has]) for has in presence.to_numpy()], patients)
    subtypes = encode(clustering.labels)[1]
    clustered = patients if clustering.k == 1 else clustering.labels.index
    calls = predicted
    if calls is None:
        calls = calls_table(
            patients,
            subtypes or ["C1"],
            np.full((len(patients), clustering.k), 1.0 if clustering.k == 1 else np.nan),
            subtype=pd.Series(np.nan, patients, dtype=object),
            confidence=np.nan,
            layers=layers,
            source="withheld",
            reason="The patient took no part in the clustering, and no classifier was trained.",
        )
    known = {
        "subtype": clustering.labels.reindex(clustered, fill_value="C1"),
        "confidence": clustering.confidence.reindex(clustered, fill_value=1.0),
        "layers": layers[clustered],
        "source": "clustered",
        "reason": "",
    }
    for column, values in known.items():
        calls.loc[clustered, column] = values
    return calls
