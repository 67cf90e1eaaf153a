"""Whether the subtypes recur in each study when it is left out of discovery."""

from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.describe.validation import validate_across
from omicsnet.errors import InputError
from omicsnet.evaluate.replication import compare_labels, refit_settings
from omicsnet.evaluate.results import Recurrence, Verdict
from omicsnet.model.platforms import Platform
from omicsnet.model.summaries import summarise
from omicsnet.parallel import side_by_side
from omicsnet.prepare.studies import without_study_effects
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.categories import natural_order
from omicsnet.training.devices import refit_workers
from omicsnet.training.discover import discover
from omicsnet.training.results import Discovery
from omicsnet.training.runtime import Runtime
from omicsnet.wording import listed

# A subtype is found again where its match holds this share of their union (Hennig, 2007).
_FOUND_AGAIN = 0.5
# Fewer of a study's patients in a subtype cannot show whether its markers recur.
_TESTABLE = 5
_MOST_NAMED = 4


def with_recurrence(
    verdict: Verdict,
    as_read: Cohort,
    discovery: Discovery,
    settings: TrainSettings,
    references: References,
    runtime: Runtime,
) -> Verdict:
    """Rediscover without each study, from the values as read, and validate in that study."""
    embedded, clustering = discovery.embedding.cohort, discovery.clustering
    assert clustering is not None and embedded.study is not None
    labels, study = clustering.labels, embedded.study[embedded.patients]
    layers = {
        name: replace(own, values=own.values[layer.values.columns])
        for name, layer in embedded.layers.items()
        for own in [as_read.layers[name]]
    }
    cohort, again = replace(as_read, layers=layers, study=None), refit_settings(discovery, settings)
    names = natural_order(study)

    def without(name: str, seed: int) -> pd.DataFrame:
        rest, held = (cohort.part(study.index[(study == name) == out]) for out in (0, 1))
        rest, quiet = without_study_effects(rest, study[rest.patients]), runtime.for_refit(seed)
        try:
            found = discover(rest, replace(again, seed=seed), references=references, runtime=quiet)
            return _in_study(held, found, labels, settings)
        except InputError:  # too few patients are left
            return pd.DataFrame()

    tasks = [partial(without, *job) for job in zip(names, count(settings.seed + 1))]
    most = refit_workers(cohort, settings.autoencoder)
    rows = dict(zip(names, side_by_side("Leaving out each study", tasks, most=most), strict=True))
    index = pd.MultiIndex.from_product([names, natural_order(labels)], names=["study", "subtype"])
    columns = ["patients", "overlap", "concordance", "strength", "p", "agreement", "recurs"]
    table = pd.concat(rows).reindex(index=index, columns=columns)
    table["recurs"] = table["recurs"].fillna("not tested")
    recurrence, (first, *others) = Recurrence(table.reset_index()), verdict.sentences.items()
    sentences = dict([first, ("studies", _in_words(recurrence, study)), *others])
    return replace(verdict, recurrence=recurrence, sentences=sentences)


def _in_study(
    held: Cohort, found: Discovery, labels: pd.Series, settings: TrainSettings
) -> pd.DataFrame:
    """Return a row for each of the run's subtypes that the refit has a match for."""
    assert found.clustering is not None
    theirs, order = found.clustering.labels, natural_order(found.clustering.labels)
    summaries = summarise(found.embedding.cohort, pd.get_dummies(theirs)[order])
    if not summaries.keys() & held.layers.keys():
        return pd.DataFrame()
    platform, sizes = Platform.estimate(summaries, held), theirs.value_counts()[order]
    placed = platform.place(held)
    called = placed.probabilities.set_axis(order, axis=1).dropna().idxmax(axis=1)
    if called.empty:
        return pd.DataFrame()
    validation = validate_across([(platform, placed)], called, sizes, settings.describe)
    tested = validation.table.set_index("subtype")
    matched = compare_labels(labels, theirs)
    rows = tested.loc[matched.match].set_axis(matched.match.index)
    rows = rows.assign(overlap=matched.overlap, p=rows["concordance_p"])
    recurs = rows["reproduced"] & (rows["overlap"] >= _FOUND_AGAIN)
    rows["recurs"] = np.where(
        recurs, "yes", np.where(rows["patients"] < _TESTABLE, "too few", "no")
    )
    return rows.assign(agreement=compare_labels(labels, called).agreement)


def _in_words(recurrence: Recurrence, study: pd.Series) -> str:
    """Say in which studies the subtypes recur."""
    table, (whole, tested) = recurrence.table, recurrence.counts
    text = "No study could be left out and tested."
    if tested:
        text = f"The subtypes recur in {whole} of the {tested} studies that could be tested."
    for subtype, rows in table[table["recurs"] == "no"].groupby("subtype"):
        where = listed(rows["study"]) if len(rows) <= _MOST_NAMED else f"{len(rows)} studies"
        text += f" {subtype} does not recur in {where}."
    return (
        f"{text} Each study was left out, the subtypes were found again in the rest, and their "
        f"markers were tested in it. All {study.nunique()} studies were put on the scale of "
        f"{study.mode()[0]}; prepare.study changes that."
    )
