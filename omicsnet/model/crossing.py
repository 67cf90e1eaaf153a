"""A model's calls for patients from another platform."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.paths import user_path
from omicsnet.cohort.scales import CALL_SCALES
from omicsnet.errors import InputError
from omicsnet.heads.outputs import RISK_GROUPS
from omicsnet.model import storage
from omicsnet.model.calls import Guarded, calls_from, guard
from omicsnet.model.guards import judge_layer
from omicsnet.model.head_calls import Calls, at_times, guarded_calls
from omicsnet.model.platforms import MIN_PATIENTS, Calibration, Placed, Platform, stacked
from omicsnet.model.stated_mix import given_mix, in_words, matched_patients, read_training
from omicsnet.model.summaries import LayerSummary, summarise
from omicsnet.prepare.studies import study_of
from omicsnet.settings.predict import PredictSettings
from omicsnet.stats.arrays import Floats
from omicsnet.wording import counted, listed, words

if TYPE_CHECKING:
    from omicsnet.model.subtype_model import SubtypeModel

_NAMED = 3


@dataclass(frozen=True)
class Crossing:
    """A cohort as read through another platform."""

    # For each study: how it was read, and what came of that.
    readings: list[tuple[Platform, Placed]]
    # The model's own features on the training scale, with the absent ones predicted.
    # Calls of subtypes do not need them.
    values: Callable[[], dict[str, pd.DataFrame]]
    calls: Calls
    # How the cohorts were matched, and on how many features.
    description: str


def cross(model: "SubtypeModel", cohort: Cohort, settings: PredictSettings) -> Crossing:
    """Call patients by rank, by a saved calibration, or by one from their own study."""
    summaries, mix = _summaries_and_mix(model, cohort, settings)
    if settings.calibration is not None:
        platform = Platform.saved(summaries, cohort, _load(settings.calibration, model))
        return _through(platform, model, cohort, settings)
    study, parts = study_of(cohort, settings.study), {}
    slices = model.head is not None and not model.subtypes
    for name, own in [("", None)] if study is None else study.groupby(study):
        some = cohort if own is None else cohort.part(own.index)
        platform = Platform.estimate(summaries, some, mix, slices=slices)
        parts[name] = _through(platform, model, some, settings)
    readings = [reading for part in parts.values() for reading in part.readings]
    if mix is not None and not any(own.calibration or own.faults for own, _ in readings):
        raise InputError(
            f"A case mix is stated, but matching needs {MIN_PATIENTS} or more patients with a "
            f"layer whose features the model knows, and {cohort.name} has none such. Leave "
            "out match.*, and give platform=other."
        )
    if study is None:
        return parts[""]
    tables, rivals = zip(*(part.calls for part in parts.values()), strict=True)
    said = " ".join(f"{name}: {part.description}" for name, part in list(parts.items())[:_NAMED])
    rest = " The table of calls has the others." * (len(parts) > _NAMED)
    return Crossing(
        readings,
        lambda: stacked([part.values() for part in parts.values()]),
        (pd.concat(tables).reindex(cohort.patients), stacked(rivals)),
        f"Each of the {len(parts)} studies was matched apart. {said}{rest}",
    )


def _through(
    platform: Platform, model: "SubtypeModel", cohort: Cohort, settings: PredictSettings
) -> Crossing:
    profiles = model.profiles(settings)
    placed = platform.place(cohort)
    accuracy = placed.accuracy if model.subtypes else placed.correlation

    @cache
    def values() -> dict[str, pd.DataFrame]:
        return {
            name: frame.reindex(columns=list(profiles[name].features))
            for name, frame in platform.expected_values(placed).items()
        }

    guarded = _guarded(platform, placed, accuracy, model, settings)
    rivals: dict[str, pd.DataFrame] = {}
    if model.subtypes:
        layers = [",".join(guarded.usable.columns[has]) for has in guarded.usable.to_numpy()]
        probabilities = placed.probabilities.to_numpy()
        table = calls_from(probabilities, layers, model.subtypes, guarded)
    else:
        head = at_times(model.head, settings.times)
        assert head is not None
        guarded = _with_calls(guarded, values(), model, cohort, settings)
        table, rivals = guarded_calls(head, model.assigner, cohort, values(), guarded)
    used = {name for layers in table["layers"] for name in layers.split(",")} | set(
        platform.summaries
    )
    unused = [name for name in profiles if name in cohort.layers and name not in used]
    description = _description(platform, placed, accuracy, model, settings, unused)
    table = table.assign(expected_accuracy=accuracy, standardised_to=description)
    return Crossing([(platform, placed)], values, (table, rivals), description)


def save_calibration(crossing: Crossing, model: "SubtypeModel", folder: Path) -> None:
    """Write the calibration, for later patients from the same laboratory."""
    if len(crossing.readings) > 1:
        raise InputError("A calibration is one study's. Give that study alone, or study=null.")
    if not model.summaries:
        raise InputError("A model from omicsnet 0.2.0 can use no calibration. Train again.")
    calibration = crossing.readings[0][0].calibration
    if calibration is None or (crossing.calls[0]["source"] == "withheld").all():
        raise InputError(
            f"There is no calibration to save: it takes {MIN_PATIENTS} or more patients who can be "
            "called. Predict without save_calibration= to see the reasons."
        )
    storage.save(replace(calibration, model=_digest(model)), folder)


def _load(place: str, model: "SubtypeModel") -> Calibration:
    try:
        calibration = storage.load(Calibration, user_path(place))
    except (InputError, NotADirectoryError):
        raise InputError(
            f"calibration={place} is no folder that save_calibration= wrote, or it is damaged."
        ) from None
    if calibration.model != _digest(model):
        raise InputError(f"calibration={place} was made for another model. Make it again.")
    return calibration


def _digest(model: "SubtypeModel") -> str:
    return hashlib.sha256(
        b"".join(s.centres.tobytes() for s in model.summaries.values())
    ).hexdigest()


def _class_names(model: "SubtypeModel") -> dict[str, str]:
    """The groups that a case mix is made of, with their shown names."""
    if model.head is None or model.subtypes:
        return {name: model.shown_names[name] for name in model.subtypes}
    return {name: name for name in (RISK_GROUPS if model.head.kind == "risk" else ["all"])}


def _summaries_and_mix(
    model: "SubtypeModel", cohort: Cohort, settings: PredictSettings
) -> tuple[dict[str, LayerSummary], Floats | None]:
    summaries, match, mix = model.summaries, settings.match, None
    names = _class_names(model)
    if match.cohort is not None:
        training = read_training(settings, model.profiles())
        calls = model.read_level(training).calls
        if (calls["source"] == "withheld").mean() > 0.5:
            raise InputError(
                f"The values of {training.name} are unlike those that the model learned from. "
                "match.cohort must be the training cohort."
            )
        groups = calls.get("subtype", calls.get("risk_group", pd.Series("all", calls.index)))
        members = pd.get_dummies(groups.dropna()).reindex(columns=list(names), fill_value=False)
        matched = members[members.index.isin(matched_patients(training, match))]
        if len(matched) < MIN_PATIENTS:
            raise InputError(
                f"A case mix needs {MIN_PATIENTS} or more training patients, but match names "
                f"{len(matched)} whom the model calls. Name more."
            )
        # A model of format 1 has no summaries.
        summaries = summaries or summarise(training.select(model.layers), members)
        mix = matched.mean().to_numpy()
    elif match.mix:
        mix = given_mix(match.mix, names)
    elif match.everyone and summaries:
        mix = next(iter(summaries.values())).shares
    profiles = model.profiles(settings)
    found = {
        name: own for name, own in summaries.items() if name in profiles.keys() & cohort.layers
    }
    if not found:
        raise InputError(
            f"The model has summaries of {listed(summaries)} for another platform, and this "
            f"prediction reads {listed(profiles.keys() & cohort.layers)} from {cohort.name}. "
            "Mutations and copy-number calls need none: leave out platform=. A model from "
            "omicsnet 0.2.0 has none: give match.cohort, or train again."
        )
    if (name := settings.panel) is not None:
        in_panel = pd.Index(found[name].features).isin(profiles[name].features)
        found[name] = found[name].keeping(np.flatnonzero(in_panel))
    return found, mix


def _guarded(
    platform: Platform,
    placed: Placed,
    accuracy: pd.Series,
    model: "SubtypeModel",
    settings: PredictSettings,
) -> Guarded:
    chance = 1 / len(model.subtypes) if model.subtypes else 0
    least = (1 + chance) / 2 if settings.min_accuracy is None else settings.min_accuracy
    reasons = pd.Series("", accuracy.index, dtype=object)
    for patient, value in accuracy[accuracy < least].items():
        reasons[patient] = (
            f"From these features, {_accuracy_in_words(value, model)} is to be expected, and "
            f"min_accuracy is {least:.2f}."
        )
    if (own := platform.calibration) and own.refuted:
        remedy = "State another" if settings.match.given else "State its own"
        reasons[:] = (
            f"The cohort is at odds with the {own.mix_from} case mix, as when a single subtype is "
            f"taken for several, or the reverse. {remedy} with match.mix or match.cohort, or give "
            "values that are not centred and no match.*."
        )
    sizes = pd.Series({name: len(own.features) for name, own in platform.summaries.items()})
    usable, withheld = placed.features > 0, (reasons != "") & settings.withhold
    coverage = (placed.features / sizes).where(usable | (placed.faults != ""))
    return Guarded(coverage, usable, placed.faults, withheld, reasons)


def _with_calls(
    guarded: Guarded,
    values: dict[str, pd.DataFrame],
    model: "SubtypeModel",
    cohort: Cohort,
    settings: PredictSettings,
) -> Guarded:
    """A risk or a number also reads mutations and copy-number calls, which join `values`."""
    judged = {}
    for name, profile in model.profiles(settings).items():
        if name in guarded.usable:
            values.setdefault(name, pd.DataFrame(columns=list(profile.features), dtype=float))
        elif name in cohort.layers and profile.scale in CALL_SCALES:
            values[name] = profile.analysed(layer := cohort.layers[name])
            judged[name] = judge_layer(profile, layer, values[name], settings.min_coverage)
    if not judged:
        return guarded
    own = guard(model.assigner, judged, cohort.patients, withhold=settings.withhold)
    usable = own.usable.mask(own.withheld, False, axis=0)
    return replace(
        guarded,
        coverage=guarded.coverage.join(own.coverage),
        usable=guarded.usable.join(usable),
        reasons=guarded.reasons.join(own.reasons),
    )


def _accuracy_in_words(value: float, model: "SubtypeModel") -> str:
    if model.subtypes:
        return f"a balanced accuracy of {value:.2f}"
    return f"a correlation of {value:.2f} with the training platform's predictions"


def _description(
    platform: Platform,
    placed: Placed,
    accuracy: pd.Series,
    model: "SubtypeModel",
    settings: PredictSettings,
    unused: list[str],
) -> str:
    counts = placed.features.max()
    if not counts.any():
        return "No layer could be matched with the training data."
    shared = listed(f"{n:,} {words(name)}" for name, n in counts[counts > 0].items())
    text = f"Patients were matched with the training data on {shared} features"
    if (own := platform.calibration) is None:
        text += ", each alone by the ranks of their values."
    else:
        source = "an earlier cohort's " if settings.calibration else ""
        text += f", with offsets and scales estimated from {source}"
        names = _class_names(model)
        mix = f" ({in_words(own.mixes.mean(axis=0), names)})" * (len(names) > 1)
        text += (
            counted(own.patients, "patient")
            + {
                "estimated": f" together with the case mix{mix}.",
                "stated": f" under the case mix that was stated{settings.match.description}{mix}.",
                "assumed": ". Each feature is centred, which hides how common each subtype is, "
                f"so the case mix of training was assumed{mix}. To state others, give match.mix.",
            }[own.mix_from]
        )
    if unused:
        text += f" Not used: {listed(unused)}."
    return (
        f"{text} From these features, {_accuracy_in_words(accuracy.median(), model)} is expected."
    )
