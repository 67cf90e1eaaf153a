"""Whether a run's subtypes hold in another cohort.

A classifier sorts even noise by the markers, so some agreement with discovery is automatic.
The null is therefore the same cohort with its features scrambled, assigned by the same model.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omicsnet.describe.grouping import Grouping
from omicsnet.describe.results import Validation
from omicsnet.describe.signatures import (
    LayerMarkers,
    SubtypeSignatures,
    in_group_proportions,
    marker_effects,
    summarised_signatures,
)
from omicsnet.model.platforms import Placed, Platform, stacked
from omicsnet.progress import progress_bar
from omicsnet.settings.describe import DescribeSettings
from omicsnet.stats.arrays import Floats
from omicsnet.stats.contingency import chi_squared
from omicsnet.stats.groups import divide
from omicsnet.wording import counted, listed

# Patients by features on the analysis scale, by layer.
Values = Mapping[str, pd.DataFrame]
# From such values to patients by subtypes.
Probabilities = Callable[[Values], pd.DataFrame]

_LEVEL = 0.05
_MIN_CONCORDANCE = 0.6
_MIN_STRENGTH = 1 / 3
_MIN_CALLED_SHARE = 0.5
_MIN_REPRODUCED_SHARE = 0.8
_MAX_PATIENTS = 1000


@dataclass(frozen=True)
class _Likeness:
    """How like discovery each subtype is in one cohort."""

    concordance: Floats
    strength: Floats
    in_group: Floats
    # Each subtype's share of the patients: its in-group proportion by chance.
    chance: Floats
    # By layer: subtypes by markers.
    effects: dict[str, Floats]

    def in_group_at(self, chance: Floats) -> Floats:
        """The in-group proportions that lie as far above another chance level."""
        return chance + (1 - chance) * divide(self.in_group - self.chance, 1 - self.chance)


def validate(
    values: Values,
    calls: pd.Series,
    signatures: SubtypeSignatures,
    probabilities: Probabilities,
    settings: DescribeSettings,
    *,
    seed: int = 0,
) -> Validation:
    """Compare a cohort with discovery. `calls` is NaN where the model withheld its call.

    Shares count the calls. The other figures use every patient's most probable subtype, so that
    the real cohort and the null cohorts are treated alike.
    """
    rng = np.random.default_rng(seed)
    sampled = calls.sample(min(len(calls), _MAX_PATIENTS), random_state=rng).index
    values = {name: frame[frame.index.isin(sampled)] for name, frame in values.items()}
    values = {name: frame for name, frame in values.items() if not frame.empty}
    shared = _restrict(signatures, values)

    seen, nulls = _measure(values, shared, probabilities), []
    with progress_bar("Assigning null cohorts", settings.null_cohorts) as advance:
        streams = {name: _scrambles(frame, rng) for name, frame in values.items()}
        for _ in range(settings.null_cohorts):
            scrambled = {name: next(stream) for name, stream in streams.items()}
            nulls.append(_measure(scrambled, shared, probabilities))
            advance(1)

    discovery = np.array(signatures.patients)
    patients = calls.value_counts().reindex(signatures.subtypes, fill_value=0).to_numpy()
    table = pd.DataFrame(
        {
            "subtype": signatures.subtypes,
            "discovery_patients": discovery,
            "discovery_share": discovery / discovery.sum(),
            "patients": patients,
            "share": divide(patients, patients.sum()),
            **_against_null("concordance", seen.concordance, [n.concordance for n in nulls]),
            "strength": seen.strength,
            "discovery_in_group": next((one.in_group for one in shared.layers.values()), np.nan),
            **_against_null("in_group", seen.in_group, [n.in_group_at(seen.chance) for n in nulls]),
        }
    )
    table["reproduced"] = (
        (table["concordance_p"] <= _LEVEL)
        & (table["concordance"] >= _MIN_CONCORDANCE)
        & (table["strength"] >= _MIN_STRENGTH)
        & (table["patients"] > 0)
    )
    markers = _marker_table(shared, seen)
    validated, conclusion = _conclude(table, len(calls), has_markers=bool(shared.layers))
    notes = [
        f"{name}: {len(layer.features)} of discovery's {len(signatures.layers[name].features)} "
        "markers were compared."
        for name, layer in shared.layers.items()
    ]
    if shared.layers:
        notes.append(f"In-group proportions are on the markers of {next(iter(shared.layers))}.")
    unmet = table.loc[table["concordance"].notna() & table["null_concordance"].isna(), "subtype"]
    if len(unmet):
        notes.append(
            f"The null values of {listed(unmet)} are empty: too few patients of the scrambled "
            "cohorts were assigned there."
        )
    if len(sampled) < len(calls):
        notes.append(f"Markers were compared on a random {len(sampled):,} of the patients.")
    shares_p = chi_squared([discovery, patients]).p
    return Validation(validated, conclusion, table, markers, shares_p, tuple(notes))


def validate_across(
    readings: Sequence[tuple[Platform, Placed]],
    calls: pd.Series,
    sizes: pd.Series,
    settings: DescribeSettings,
    *,
    seed: int = 0,
) -> Validation:
    """Do the same on another platform, with the markers among the features that both have."""
    values = stacked([platform.values(placed) for platform, placed in readings])
    signatures = summarised_signatures(readings[0][0].summaries, values, sizes)

    def probabilities(scrambled: Values) -> pd.DataFrame:
        found = (platform.probabilities(scrambled, placed) for platform, placed in readings)
        return pd.concat(found).set_axis(sizes.index, axis=1)

    return validate(values, calls, signatures, probabilities, settings, seed=seed)


def _restrict(signatures: SubtypeSignatures, values: Values) -> SubtypeSignatures:
    """Keep the markers that this cohort has."""
    layers = {}
    for name, layer in signatures.layers.items():
        features = pd.Index(layer.features)
        measured = values[name].dropna(axis=1, how="all").columns if name in values else []
        if (kept := features.isin(measured)).any():
            layers[name] = LayerMarkers(
                tuple(features[kept]), layer.effects[:, kept], layer.in_group
            )
    return replace(signatures, layers=layers)


def _measure(
    values: Values, signatures: SubtypeSignatures, probabilities: Probabilities
) -> _Likeness:
    groups = len(signatures.subtypes)
    if not signatures.layers:
        unknown = np.full(groups, np.nan)
        return _Likeness(unknown, unknown, unknown, unknown, {})
    grouping = Grouping.of(probabilities(values).dropna().idxmax(axis=1), signatures.subtypes)
    markers = {
        name: values[name][list(layer.features)] for name, layer in signatures.layers.items()
    }
    effects = {name: marker_effects(grouping.moments(frame)) for name, frame in markers.items()}
    strongest = grouping.within(next(iter(markers.values())))
    codes = grouping.codes(strongest.index)
    in_group = in_group_proportions(strongest.to_numpy(), codes, groups)
    chance = np.bincount(codes, minlength=groups) / max(len(codes), 1)
    before = np.hstack([layer.effects for layer in signatures.layers.values()])
    after = np.hstack(list(effects.values()))
    before, after = np.where(np.isnan(before + after), 0, [before, after])
    product, size = (before * after).sum(axis=1), np.linalg.norm(before, axis=1)
    concordance = divide(product, size * np.linalg.norm(after, axis=1))
    return _Likeness(concordance, divide(product, size**2), in_group, chance, effects)


def _scrambles(frame: pd.DataFrame, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
    """Yield copies in which each feature ranks the patients as a random other one did.

    Half the rankings are reversed. Every feature keeps its own values and the cohort keeps its
    correlations and clusters, but they no longer fall on the features that the model expects.
    """
    shuffle = rng.permuted(np.indices(frame.shape)[0], axis=0)
    ranks = pd.DataFrame(np.take_along_axis(frame.to_numpy(), shuffle, axis=0)).rank(pct=True)
    # Ties and missing cells fall in a random order, or they would line up between features.
    keys = np.where(ranks.isna(), rng.random(frame.shape), ranks)
    order = np.take_along_axis(shuffle, np.argsort(keys, axis=0, kind="stable"), axis=0)
    rising = np.take_along_axis(frame.to_numpy(), order, axis=0)
    while True:
        borrowed = order[:, rng.permutation(frame.shape[1])]
        borrowed = np.where(rng.random(frame.shape[1]) < 0.5, borrowed, borrowed[::-1])
        scrambled = np.empty_like(rising)
        np.put_along_axis(scrambled, borrowed, rising, axis=0)
        yield pd.DataFrame(scrambled, frame.index, frame.columns)


def _against_null(name: str, seen: Floats, nulls: list[Floats]) -> dict[str, Floats]:
    p = (1 + (np.array(nulls) >= seen).sum(axis=0)) / (1 + len(nulls))
    return {
        name: seen,
        f"null_{name}": pd.DataFrame(nulls).mean().to_numpy(),
        f"{name}_p": np.where(np.isnan(seen), np.nan, p),
    }


def _marker_table(signatures: SubtypeSignatures, seen: _Likeness) -> pd.DataFrame:
    rows = [
        (name, feature, subtype, layer.effects[i, j], seen.effects[name][i, j])
        for name, layer in signatures.layers.items()
        for i, subtype in enumerate(signatures.subtypes)
        for j, feature in enumerate(layer.features)
    ]
    return pd.DataFrame(rows, columns=["layer", "feature", "subtype", "discovery_effect", "effect"])


def _conclude(table: pd.DataFrame, patients: int, *, has_markers: bool) -> tuple[bool, str]:
    called, reproduced = table["patients"].sum(), table[table["reproduced"]]
    if called < _MIN_CALLED_SHARE * patients:
        return False, (
            f"Not validated: the model would call only {called:,} of the {patients:,} patients. "
            "The reason for each withheld call is in subtypes.tsv."
        )
    if not has_markers:
        return False, "Not validated: this cohort has none of discovery's markers to compare."
    share = reproduced["patients"].sum() / called
    validated = bool(len(reproduced) >= 2 and share >= _MIN_REPRODUCED_SHARE)
    # Rounded down, so that a share which falls short never reads as enough.
    held = int(100 * reproduced["patients"].sum() // called)
    sentences = [
        f"{'Validated' if validated else 'Not validated'}: the markers of {len(reproduced)} of "
        f"the {len(table)} subtypes recur in this cohort more clearly than by chance, and those "
        f"subtypes hold {held}% of the {counted(called, 'patient')} who could be assigned."
    ]
    if not validated:
        sentences.append(
            "Validation needs two or more such subtypes, together holding at least "
            f"{_MIN_REPRODUCED_SHARE:.0%}."
        )
    if too_few := table["concordance"].isna().sum():
        sentences.append(f"{counted(too_few, 'subtype')} had too few patients to test.")
    return validated, " ".join(sentences)
