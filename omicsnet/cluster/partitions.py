"""One partition for each K, by consensus or by a single run of the algorithm."""

from collections.abc import Sequence
from typing import Literal

from omicsnet.cluster.algorithms import base_clusterer, fit_labels
from omicsnet.cluster.consensus import Consensus, find_consensus
from omicsnet.cluster.kmeans import PointSet
from omicsnet.cluster.refits import Refits
from omicsnet.cluster.results import REPLICATES
from omicsnet.cluster.separation import Separation, best_separated
from omicsnet.cluster.views import VIEWS, Plan, make_plans
from omicsnet.errors import InputError
from omicsnet.parallel import in_threads
from omicsnet.settings.cluster import MAX_K, ClusterSettings
from omicsnet.stats.arrays import Floats, Ints

_PATIENTS_PER_CLUSTER = 3


def candidate_ks(patients: int, k: int | Literal["auto"], settings: ClusterSettings) -> list[int]:
    """The K to try. A fixed K that the cohort is too small for is refused."""
    drawn = int(settings.resample_share * patients) if settings.consensus else patients
    most = min(patients // _PATIENTS_PER_CLUSTER, drawn, MAX_K)
    name, needed = ("cluster.min_k", settings.min_k) if k == "auto" else ("k", k)
    if needed > most:
        raise InputError(
            f"{name}={needed} is too large for {patients} patients. Choose at most {most}: a "
            f"subtype needs {_PATIENTS_PER_CLUSTER} patients on average, and the limit is {MAX_K}."
        )
    scanned = range(settings.min_k, min(settings.max_k, most) + 1)
    if k == "auto":
        return list(scanned)
    return sorted({k, *(scanned if settings.always_try_all else ())} - {1})


def plain_partitions(
    coordinates: Floats, ks: Sequence[int], settings: ClusterSettings, seed: int
) -> dict[int, Ints]:
    """Return the labels at each K, without consensus."""
    base = base_clusterer(settings)
    if base is not None:
        return {k: fit_labels(base, coordinates, k, seed) for k in ks}
    points = PointSet.from_coordinates(coordinates)
    return {k: points.best_partition(k, seed=seed, starts=10) for k in ks}


def partition(
    coordinates: Floats, k: int | Literal["auto"], settings: ClusterSettings, seed: int
) -> Ints:
    """Cluster without consensus, choosing K by separation: quick enough for permutations."""
    ks = candidate_ks(len(coordinates), k, settings) if k == "auto" else [k]
    found = plain_partitions(coordinates, ks, settings, seed)
    if k != "auto":
        return found[k]
    separation = Separation(coordinates)
    return found[best_separated({k: separation.scores(labels) for k, labels in found.items()})]


def consensus_partitions(
    coordinates: Floats, ks: Sequence[int], refits: Refits
) -> tuple[dict[int, Ints], dict[int, Consensus], dict[int, Plan]]:
    """Spread the draws over the refits' variants of the coordinates."""
    settings, seed = refits.settings, refits.seed
    plans = dict.fromkeys(ks, Plan())
    if settings.adaptive:
        plans, usual = make_plans(coordinates, ks, settings, seed), VIEWS[settings.view]
        others = {k: p.best for k, p in plans.items() if p.view is not usual and p.best is not None}
        if others:
            # Gaps that came and went with the patients drawn would unsettle the subtypes.
            agreement = refits.agreement(others, plans)
            plans |= dict.fromkeys(agreement.index[agreement < REPLICATES], Plan(usual))
    views = {plan.view for plan in plans.values()}
    seen = {view: in_threads(view, refits.variants) for view in views}
    found = find_consensus(
        {k: seen[plan.view] for k, plan in plans.items()},
        resamples=settings.resamples,
        share=settings.resample_share,
        seed=seed,
        base=base_clusterer(settings),
        starts={k: plan.starts for k, plan in plans.items()},
        max_draw=settings.max_draw,
    )
    labels = {k: plans[k].finish(coordinates, each.labels) for k, each in found.items()}
    return labels, found, plans
