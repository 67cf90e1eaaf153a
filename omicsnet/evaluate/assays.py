"""Training a classifier for each input, and the table that says which assay is enough."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from omicsnet.heads.folds import held_out_sets
from omicsnet.heads.metrics import FINAL, METRICS, AssayTable, score_splits
from omicsnet.model.profiles import LayerProfile
from omicsnet.progress import progress_bar
from omicsnet.training.inputs import Input, choose_inputs
from omicsnet.training.routes import Task, Tested, Trained, train_route
from omicsnet.training.subsets import train_any_subset

_SCORES = [f"{name}{end}" for name in METRICS for end in ("", "_low", "_high")]


def train_and_test(task: Task) -> tuple[list[Trained], AssayTable]:
    """Train and score each input. With one split, those returned are the very ones scored."""
    settings, patients = task.settings.classifier, task.codes.index
    inputs = choose_inputs(settings, list(task.embedding.cohort.layers), task.embedding.embedder)
    generator = np.random.default_rng([task.settings.seed, 1])
    splits = held_out_sets(
        task.codes.to_numpy(), settings.test_share, settings.test_splits, generator
    )
    if len(splits) > 1:
        splits = np.vstack([splits, np.zeros(len(patients), dtype=bool)])
    tested: list[Tested] = []
    for test in splits:
        trained, scored = _one_split(task, inputs, patients[~test], patients[test])
        tested += scored
    return trained, _table(task, inputs, trained, tested)


def _one_split(
    task: Task, inputs: Sequence[Input], training: pd.Index, test: pd.Index
) -> tuple[list[Trained], list[Tested]]:
    tests = {each: able for each in inputs if len(able := _able_to_test(task, each, test))}
    shared = task.embedding.embedder.scope == "any"
    joint = [each for each in inputs if shared and each.source == "codes"]
    separate = [each for each in inputs if each not in joint]
    trained: dict[Input, Trained] = {}
    with progress_bar("Training classifiers", len(separate)) as advance:
        for each in separate:
            if (own := train_route(task, each, training)) is not None:
                trained[each] = own
            advance(1)
    coded = task.embedding.embedder.transforms if joint else {}
    values = _as_predicted(task, task.profiles([t.route for t in trained.values()], coded), test)
    tested = []
    for each in (each for each in trained if each in tests):
        route, patients = trained[each].route, tests[each]
        given = {name: values[name].loc[patients] for name in each.layers}
        opinions = trained[each].opinions(
            route.read(given, task.embedding.embedder), route.presence(each.layers, len(patients))
        )
        tested.append(Tested(each, patients, opinions, held_out=each.source == "features"))
    if not joint:
        return list(trained.values()), tested
    theirs = {each: tests[each] for each in joint if each in tests}
    result, scored = train_any_subset(task, training, theirs, test, values)
    return [result, *trained.values()], scored + tested


def _as_predicted(
    task: Task, profiles: Mapping[str, LayerProfile], test: pd.Index
) -> dict[str, pd.DataFrame]:
    """Return the test patients' values, scaled and filled by the steps that `predict` takes."""
    values = {}
    for name, profile in profiles.items():
        layer = task.embedding.cohort.layers[name].subset(test)
        filled = profile.filled(profile.analysed(layer))
        # An embedding refitted without these patients may read other features too.
        values[name] = pd.concat([filled, layer.analysed.drop(columns=filled.columns)], axis=1)
    return values


def _able_to_test(task: Task, wanted: Input, test: pd.Index) -> pd.Index:
    """Leave out those clustered on just these layers, unless there are no others to have."""
    presence = task.embedding.cohort.presence
    test = task.having(wanted.layers, test)
    needed = min(len(wanted.layers) + 1, presence.shape[1])
    return test[(presence.loc[test].sum(axis=1) >= needed).to_numpy()]


def _table(
    task: Task, inputs: Sequence[Input], trained: Sequence[Trained], tested: Sequence[Tested]
) -> AssayTable:
    rows, confusion, skipped = [], {}, []
    for each in inputs:
        splits = [result for result in tested if result.input == each]
        if not splits:
            skipped.append(each.name)
            continue
        places = [task.codes.index.get_indexer(split.patients) for split in splits]
        truths = [task.codes.to_numpy()[place] for place in places]
        about = {"input": each.name, "source": each.source}
        held_out = all(split.held_out for split in splits)
        for learner in splits[0].opinions:
            opinions = [split.opinions[learner] for split in splits]
            scores = score_splits(
                list(zip(opinions, truths, places, strict=True)), task.settings.seed
            )
            rows.append(about | {"learner": learner, "held_out": held_out} | scores)
        calls = np.concatenate([split.opinions[FINAL].argmax(axis=1) for split in splits])
        confusion[each.name] = pd.DataFrame(
            confusion_matrix(np.concatenate(truths), calls, labels=range(len(task.subtypes))),
            pd.Index(task.subtypes, name="subtype"),
            pd.Index(task.subtypes, name="called"),
        )
    columns = ["input", "source", "learner", "patients", "held_out", *_SCORES]
    table = pd.DataFrame(rows, columns=columns)
    choices = [
        (each.name, name, setting, str(value))
        for each in trained
        for name, learned in (each.stacked.learners | each.stacked.fusions).items()
        for setting, value in learned.choices.items()
    ]
    learners = [learned for each in trained for learned in each.stacked.learners.values()]
    return AssayTable(
        table,
        confusion,
        pd.DataFrame(choices, columns=["input", "learner", "setting", "value"]),
        _notes(task, table, skipped),
        tuple(dict.fromkeys(note for learned in learners for note in learned.notes)),
    )


def _notes(task: Task, table: pd.DataFrame, skipped: Sequence[str]) -> tuple[str, ...]:
    settings = task.settings.classifier
    splits = f" in each of {settings.test_splits} splits" if settings.test_splits > 1 else ""
    notes = [
        f"Scores are agreement with the subtypes, on {settings.test_share:.0%} of the patients"
        f"{splits}, who chose no feature, setting or weight of the classifiers. They did take part "
        "in the clustering that defined the subtypes."
    ]
    codes = table[table["source"] == "codes"].drop_duplicates("input")
    if codes["held_out"].any():
        notes.append(
            "The test patients were placed by an embedding refitted without them, and turned onto "
            "the run's axes by the other patients."
        )
    if not codes["held_out"].all():
        names = ", ".join(codes.loc[~codes["held_out"], "input"])
        screened = " and to choose them by survival" if task.settings.screen.enabled else ""
        notes.append(
            f"Scores from codes ({names}) are optimistic: the subtypes were cut from those very "
            f"codes, and the test patients helped to fit them{screened}."
        )
    if skipped:
        notes.append(f"Too few patients to train or score: {', '.join(skipped)}.")
    return tuple(notes)
