"""A saved model of a target, scored in another cohort."""

from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from omicsnet.errors import InputError
from omicsnet.evaluate.target_verdict import assess
from omicsnet.model.head_calls import at_times
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.prepare.target import Target
from omicsnet.progress import Stopwatch
from omicsnet.report.contents import Contents
from omicsnet.runs.jobs import defining_values
from omicsnet.runs.overlap import overlap_caution
from omicsnet.runs.result import Run
from omicsnet.runs.study import read_target
from omicsnet.settings.predict import PredictSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.wording import counted, listed

_READ = (
    "cohort",
    "model",
    "labels",
    "outcome",
    "times",
    "layers",
    "match",
    "reference",
    "report",
    "platform",
    "calibration",
    "min_accuracy",
    "include",
    "exclude",
    "within",
)


def score_model(
    results: Contents,
    labels: pd.Series | None,
    run: Path,
    model: SubtypeModel,
    options: PredictSettings,
    stopwatch: Stopwatch,
) -> Run:
    """Score a saved model in `results.cohort`, on the patients who have its target."""
    cohort, settings, head = results.cohort, results.settings, model.head
    assert head is not None
    _refuse_unread(settings)
    with stopwatch.stage("verdict"):
        target = _target_of(model, results, labels)
        level = model.read_level(cohort, options)
        calls, rivals = level.calls, level.rivals
        notes = list(target.notes)
        withheld = calls[calls.index.isin(target.patients) & (calls["source"] == "withheld")]
        if lack := target.among(calls.index.drop(withheld.index)).lack(5, 2):
            why = (
                f" {len(withheld):,} were withheld: {withheld['reason'].iloc[0]}"
                if len(withheld)
                else ""
            )
            raise InputError(
                f"{cohort.name} cannot score the model: among the patients with a prediction, "
                f"{lack}.{why}"
            )
        held_out = calls.copy()
        held_out.insert(0, "fold", "test")
        scored = at_times(head, settings.times)
        assert scored is not None
        found = assess(target, held_out, rivals, {"test": scored}, f"of {cohort.name}")
    matching = " ".join(calls["standardised_to"].unique()) if options.crosses else None
    caveats = [model.warning or "", matching or ""]
    caveats.append(overlap_caution(run, target.patients.drop(withheld.index)))
    if len(withheld):
        caveats.append(
            f"{counted(len(withheld), 'patient')} had no prediction and went unscored, such as "
            f"{withheld.index[0]}: {withheld['reason'].iloc[0]}"
        )
    if model.subtypes and (new := set(target.values["subtype"]) - set(model.subtypes)):
        caveats.append(f"The model never learned {listed(sorted(new))}, which counts against it.")
    caveat = " ".join(filter(None, caveats))
    sentences = ({"caution": caveat} if caveat else {}) | found.sentences
    found = replace(found, sentences=sentences, notes=tuple(notes))
    settings = replace(settings, report=model.styling(settings.report))
    results = replace(results, matching=matching)
    return Run(replace(results, settings=settings, assessment=found, labels_source=run.name))


def _refuse_unread(settings: TrainSettings) -> None:
    given, defaults = (defining_values(asdict(each)) for each in (settings, type(settings)()))
    for key, value in given.items():
        if key.split(".")[0] not in _READ and value != defaults.get(key):
            raise InputError(f"{key} plays no part in scoring a model of a target. Leave it out.")


def _target_of(model: SubtypeModel, results: Contents, labels: pd.Series | None) -> Target:
    """Look for the target under its name in training, unless the settings give another."""
    cohort, settings, head = results.cohort, results.settings, model.head
    assert head is not None
    setting = "labels" if head.kind == "classes" else "outcome"
    remedy = f"The model predicts {listed(head.names)}: say where that is with {setting}=."
    if settings.labels is None and settings.outcome is None:
        own = {setting: head.names[0] if head.kind == "classes" else list(head.names)}
        try:
            target = read_target(cohort, replace(settings, **own), None)  # type: ignore[arg-type]
        except InputError as error:
            raise InputError(f"{error} {remedy}") from None
    else:
        target = read_target(cohort, settings, labels)
    if target.kind != head.kind or (
        head.kind == "numbers" and len(target.names) != len(head.names)
    ):
        raise InputError(f"{target.title} is another kind of target than the model's. {remedy}")
    if head.kind == "numbers":
        names = list(target.names) if set(target.names) == set(head.names) else list(head.names)
        return replace(target, names=head.names, values=target.values.set_axis(names, axis=1))
    if head.kind == "classes":
        spelling = {
            n.casefold(): own for own, shown in model.shown_names.items() for n in (own, shown)
        }
        values = target.values.map(lambda label: spelling.get(label.casefold(), label))
        if not values["subtype"].isin(model.subtypes).any():
            raise InputError(
                f"{target.title} holds {listed(values['subtype'].unique()[:6])}, but the model "
                f"calls {listed(model.subtypes)}. Use the same names."
            )
        return replace(target, values=values)
    return target
