"""Choosing K by the evidence for it."""

from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from omicsnet.cluster.results import REPLICATES, Structure
from omicsnet.cluster.structure import Evidence, tightness_p
from omicsnet.parallel import side_by_side
from omicsnet.settings.cluster import ClusterSettings

# Agreements this close differ by no more than their own error, so the fewer classes win.
_AS_STEADY = 0.05


@dataclass(frozen=True)
class Choice:
    """A number of subtypes, with the evidence for it."""

    k: int
    reason: str | None = None
    structure: Structure | None = None
    also_supported: tuple[int, ...] = ()
    # By K: what else explains the gaps of a partition that was passed over.
    suspect: dict[int, Structure] = field(default_factory=dict)
    # More columns for the table of scores by K.
    scores: pd.DataFrame | None = None


def choose_by_evidence(
    by_k: pd.DataFrame,
    agreement: pd.Series,
    evidence: Evidence,
    settings: ClusterSettings,
    seed: int,
    *,
    whole_cohort: bool = True,
) -> Choice:
    """Of the K that refits find again, take the largest with gaps, or else the steadiest.

    `agreement` is that with refits, by K. A whole cohort is not cut into classes where null data
    can be cut as tightly.
    """
    if not evidence.has_signal:
        reason = "No layer varies in any direction more than independent features would by chance."
        return Choice(1, reason, evidence.undivided())
    holding = [int(k) for k in agreement.index[agreement >= REPLICATES]]
    ks = list(agreement.index if whole_cohort else holding)
    tests = [partial(evidence.assess, by_k[k], seed) for k in ks]
    tested = side_by_side("Testing for gaps", tests, most=None if whole_cohort else 0)
    found = dict(zip(ks, tested, strict=True))
    table = pd.DataFrame(
        [(each.gap_p, each.kind) for each in found.values()], list(found), ["gap_p", "structure"]
    )
    # With more subtypes than K allows, refits differ only in which of them they must join.
    if (most := settings.max_k) in found and most > 2 and found[most].kind == "distinct":
        holding = sorted({*holding, most})
    least = settings.min_share * len(by_k)
    holding = [k for k in holding if by_k[k].value_counts().min() >= least]
    kinds = {k: set(found[k].pairs["kind"]) for k in holding}
    gapped = [k for k in reversed(holding) if kinds[k] and kinds[k] <= {"distinct", "suspect"}]
    causes = {k: artefact for k in gapped if (artefact := found[k].artefact)}
    classes = [k for k in holding if found[k].kind == "continuum" and "untested" not in kinds[k]]
    # A split of one layer alone must not displace what the layers share.
    supported = [k for k in gapped if k not in causes] or [
        k for k, artefact in causes.items() if whole_cohort and artefact.kind != "one layer"
    ]
    if not supported and classes and whole_cohort:
        p = tightness_p(evidence.points.to_numpy(), classes, seed=seed)
        table["tightness_p"] = pd.Series(p, dtype=float)
        classes = [k for k in classes if p[k] <= evidence.level / len(agreement)]
    steady = max(agreement[classes], default=1) - _AS_STEADY
    supported = supported or sorted(classes, key=lambda k: (agreement[k] < steady, k))
    supported = supported or list(causes) * whole_cohort
    if not supported:
        reason = (
            "Patients vary along gradients, but no K gives groups that refits find again and that "
            "are tighter than slices of a single cloud. Set k to slice the gradients anyway."
        )
        return Choice(1, reason, evidence.undivided(), scores=table)
    best, *others = supported
    passed_over = {k: found[k] for k in list(causes)[:1] if k not in supported}
    return Choice(best, None, found[best], tuple(sorted(others)), passed_over, table)


def repeating_ks(
    by_k: pd.DataFrame, known: pd.Series | None, settings: ClusterSettings
) -> dict[int, str]:
    """The K whose subtypes only repeat a clinical column, each with a sentence that says so."""
    if known is None:
        return {}
    from sklearn.metrics import adjusted_rand_score

    known = known.reindex(by_k.index).dropna().astype(str)
    indices = {k: adjusted_rand_score(known, by_k.loc[known.index, k]) for k in by_k}
    return {
        k: f"K = {k} was skipped: it repeats {known.name} (adjusted Rand index {index:.2f})."
        for k, index in indices.items()
        if len(known) and index >= settings.repeat_threshold
    }
