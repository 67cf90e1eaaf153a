"""From coordinates to subtypes: try each K, score it, and choose."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from omicsnet.cluster.choice import Choice, choose_by_evidence, repeating_ks
from omicsnet.cluster.consensus import CDF_STEPS
from omicsnet.cluster.partitions import (
    candidate_ks,
    consensus_partitions,
    plain_partitions,
)
from omicsnet.cluster.refits import Refits
from omicsnet.cluster.results import Clustering, as_subtypes, no_subtypes
from omicsnet.cluster.separation import Separation, best_separated
from omicsnet.cluster.structure import Evidence
from omicsnet.cluster.tree import grow_tree
from omicsnet.cluster.views import VIEWS, Plan
from omicsnet.progress import Stopwatch
from omicsnet.settings.cluster import ClusterSettings
from omicsnet.stats.arrays import Floats


def find_subtypes(
    coordinates: pd.DataFrame,
    k: int | Literal["auto"],
    settings: ClusterSettings,
    *,
    seed: int,
    evidence: Callable[[], Evidence],
    variants: Sequence[Floats] = (),
    known: pd.Series | None = None,
    prefix: str = "C",
    stopwatch: Stopwatch,
) -> Clustering:
    """Cluster patients. `known` is the clinical column that a chosen K should not just repeat."""
    patients, points = coordinates.index, coordinates.to_numpy()
    if k == 1:
        return no_subtypes(patients, "k=1 was asked for.")
    ks = candidate_ks(len(points), k, settings)
    refits = Refits(variants or [points], max(ks), settings, seed)
    with stopwatch.stage("cluster"):
        if settings.consensus:
            labels, consensus, plans = consensus_partitions(points, ks, refits)
        else:
            labels, consensus = plain_partitions(points, ks, settings, seed), {}
            plans = dict.fromkeys(ks, Plan())
    separation = Separation(points)
    scores = pd.DataFrame([separation.scores(labels[k]) for k in ks], pd.Index(ks, name="k"))
    by_k = pd.DataFrame({k: as_subtypes(labels[k], patients, prefix) for k in ks})
    confidence = {k: found.confidence(labels[k]) for k, found in consensus.items()}
    cdf = pd.DataFrame({k: found.cdf() for k, found in consensus.items()}, CDF_STEPS)
    if consensus:
        scores["pac"] = [found.pac(settings.pac_bounds) for found in consensus.values()]
        scores["confidence"] = [np.nanmean(values) for values in confidence.values()]

    skipped = repeating_ks(by_k, known, settings) if k == "auto" else {}
    open_scores = scores.drop(index=list(skipped))
    tree = None
    if k != "auto":
        choice = Choice(k)
    elif open_scores.empty:
        choice = Choice(1, reason=f"Every K only repeats {settings.skip_if_repeats}.")
    elif settings.choose_by == "pac":
        choice = Choice(int(open_scores["pac"].idxmin()))
    elif settings.choose_by == "silhouette":
        choice = Choice(best_separated(open_scores.to_dict("index")))
    else:
        scores["agreement"] = refits.agreement(labels, plans)
        tested = evidence()
        choice = choose_by_evidence(
            by_k, scores["agreement"].drop(index=list(skipped)), tested, settings, seed
        )
        for other, structure in choice.suspect.items():
            assert structure.artefact is not None
            skipped[other] = (
                f"K = {other} also leaves gaps, but was skipped because {structure.cause}. "
                f"{structure.artefact.remedy}"
            )
        if choice.k > 1:
            tree = grow_tree(coordinates, variants, by_k, choice, tested, settings, seed)

    tried = replace(
        no_subtypes(patients, choice.reason or ""),
        scores=scores if choice.scores is None else scores.join(choice.scores),
        labels_by_k=by_k,
        consensus_cdf=cdf if consensus else None,
        also_supported=choice.also_supported,
        skipped=skipped,
        structure=choice.structure,
    )
    if choice.k == 1:
        return tried
    chosen = consensus.get(choice.k)
    shown = None if chosen is None else patients[chosen.anchors]
    return replace(
        tried,
        k=by_k[choice.k].nunique(),
        labels=by_k[choice.k].rename("subtype"),
        confidence=pd.Series(confidence.get(choice.k, 1.0), patients).where(
            by_k[choice.k].duplicated(keep=False)
        ),
        consensus=None if chosen is None else pd.DataFrame(chosen.matrix, shown, shown),
        reason=None,
        tree=tree,
        view=next(name for name, view in VIEWS.items() if view is plans[choice.k].view),
        at_limit=k == "auto" and choice.k == settings.max_k > settings.min_k,
    )
