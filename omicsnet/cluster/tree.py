"""The levels above and below the subtypes: coarser groups, and classes within each subtype."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from omicsnet.cluster.choice import Choice, choose_by_evidence
from omicsnet.cluster.gaps import TESTABLE
from omicsnet.cluster.refits import Refits
from omicsnet.cluster.results import Split, Tree, as_subtypes
from omicsnet.cluster.structure import Evidence
from omicsnet.cluster.views import make_plans
from omicsnet.settings.cluster import ClusterSettings
from omicsnet.stats.arrays import Floats
from omicsnet.stats.categories import natural_order


def grow_tree(
    coordinates: pd.DataFrame,
    variants: Sequence[Floats],
    by_k: pd.DataFrame,
    choice: Choice,
    evidence: Evidence,
    settings: ClusterSettings,
    seed: int,
) -> Tree:
    """Subtypes that are classes of a continuum, or suspect, are the only level."""
    assert choice.structure is not None
    labels, kind = by_k[choice.k], choice.structure.kind
    levels = [labels]
    if kind == "distinct" and choice.also_supported:
        levels.insert(0, _merged(labels, by_k[choice.also_supported[0]]))
    parents = [pd.Series("", labels.index), *levels]
    splits = [
        Split(str(parent), members.value_counts().to_dict(), kind)
        for above, level in zip(parents, levels, strict=False)
        for parent, members in level.groupby(above, sort=False)
        if members.nunique() > 1
    ]
    finer = labels.copy()
    for subtype in natural_order(labels) if kind == "distinct" else ():
        rows = (labels == subtype).to_numpy()
        parts = coordinates[rows], [variant[rows] for variant in variants]
        if within := _split_within(*parts, evidence, settings, seed):
            finer[rows] = subtype + "." + within[0].str.removeprefix("C")
            splits.append(Split(subtype, finer[rows].value_counts().to_dict(), within[1]))
    levels += [finer] * (not finer.equals(labels))
    table = pd.DataFrame({f"level_{n}": level for n, level in enumerate(levels, start=1)})
    return Tree(tuple(splits), table)


def _merged(labels: pd.Series, coarse: pd.Series) -> pd.Series:
    """Join the subtypes that lie mostly in one coarse group, under a name such as C1+C3."""
    home = pd.crosstab(labels.to_numpy(), coarse.to_numpy()).idxmax(axis=1)
    names = {group: "+".join(natural_order(part.index)) for group, part in home.groupby(home)}
    return labels.map(home).map(names)


def _split_within(
    coordinates: pd.DataFrame,
    variants: Sequence[Floats],
    evidence: Evidence,
    settings: ClusterSettings,
    seed: int,
) -> tuple[pd.Series, str] | None:
    points, patients = coordinates.to_numpy(), coordinates.index
    if not (ks := range(2, min(settings.max_k, len(points) // TESTABLE) + 1)):
        return None
    if not (evidence := evidence.among(patients)).has_signal:
        return None
    plans = make_plans(points, ks, settings, seed)
    labels = {k: plan.best for k, plan in plans.items() if plan.best is not None}
    # Plans are k-means, whatever found the subtypes.
    own = replace(settings, algorithm="kmeans", parameters={})
    agreement = Refits(variants or [points], max(ks), own, seed).agreement(labels, plans)
    by_k = pd.DataFrame({k: as_subtypes(found, patients) for k, found in labels.items()})
    choice = choose_by_evidence(by_k, agreement, evidence, own, seed, whole_cohort=False)
    return (by_k[choice.k], choice.structure.kind) if choice.k > 1 and choice.structure else None
