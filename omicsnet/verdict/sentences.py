"""Structure, replication and contribution in plain words."""

import math

import pandas as pd

from omicsnet.cluster.results import Clustering, Structure
from omicsnet.verdict.results import Replication
from omicsnet.wording import listed, p_text, words

_REPLICATES, _PARTLY = 0.75, 0.5
# Hennig's (2007) bound for a cluster that can be trusted.
_STABLE_SUBTYPE = 0.6
_MOST_PAIRS_NAMED = 4


def on_structure(structure: Structure, k: int, clustering: Clustering | None) -> str:
    if k == 1:
        reason = clustering.reason if clustering else None
        first = f"No subtypes were found. {reason}" if reason else "All patients have one label."
    elif structure.kind == "distinct":
        first = (
            f"The {k} subtypes are distinct: there is a gap between every two "
            f"(weakest {p_text(structure.gap_p)})."
        )
    elif structure.kind == "continuum":
        first = f"The {k} subtypes lie on a continuum: {_gaps(structure.pairs)}."
    else:
        first = f"The {k} groups show no structure: do not treat them as molecular subtypes."
    if clustering is None:
        return first
    others = listed(clustering.also_supported)
    also = [f"The data also support K = {others}."] if clustering.also_supported else []
    return " ".join([first, *also, *clustering.skipped.values()])


def _gaps(pairs: pd.DataFrame) -> str:
    apart = pairs["kind"] == "distinct"
    if not apart.any():
        return "they are slices of a gradient, with no clear gap between any two"
    joined = [
        f"{first}/{second}" for first, second in pairs.loc[~apart, ["first", "second"]].values
    ]
    which = f" (not {listed(joined)})" if len(joined) <= _MOST_PAIRS_NAMED else ""
    return f"only {apart.sum()} of their {len(pairs)} pairs have a clear gap between them{which}"


def on_replication(replication: Replication) -> str:
    measured = {
        what: index
        for what, index in {
            "with other seeds": replication.seed_agreement,
            "with resampled patients": replication.resample_agreement,
        }.items()
        if not math.isnan(index)
    }
    lowest = min(measured.values())
    how = (
        "replicate"
        if lowest >= _REPLICATES
        else "partly replicate"
        if lowest >= _PARTLY
        else "do not replicate"
    )
    figures = listed(f"{index:.2f} {what}" for what, index in measured.items())
    overlap = replication.by_subtype.min(axis=1)
    weak = overlap.index[overlap < _STABLE_SUBTYPE]
    unstable = f" Unstable: {listed(weak)}." if len(weak) else ""
    return f"They {how}: refits agree with them at {figures} (adjusted Rand index).{unstable}"


def on_contribution(contribution: pd.DataFrame) -> str:
    if len(contribution) == 1:
        return ""
    shares = listed(
        f"{words(str(name))} {share:.0%}" for name, share in contribution["share"].items()
    )
    return f"The layers' shares of their separation are {shares}."
