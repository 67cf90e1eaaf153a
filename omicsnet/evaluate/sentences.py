"""Structure, replication and contribution in plain words."""

import math
from collections.abc import Iterator

import pandas as pd

from omicsnet.cluster.results import REPLICATES, Clustering, Split, Structure, Tree
from omicsnet.evaluate.results import Replication
from omicsnet.stats.order import natural_order
from omicsnet.wording import counted, listed, p_text, words

_PARTS = {
    "distinct": "distinct groups",
    "suspect": "suspect groups",
    "continuum": "classes of a continuum",
    "none": "groups without structure",
}
_PARTLY = 0.5
# Hennig's (2007) bound for a cluster that can be trusted.
_STABLE_SUBTYPE = 0.6
_MOST_PAIRS_NAMED = 4


def on_structure(structure: Structure, k: int, clustering: Clustering | None) -> str:
    if k == 1:
        reason = clustering.reason if clustering else None
        first = f"No subtypes were found. {reason}" if reason else "All patients have one label."
    else:
        first = _on_partition(structure, k)
    if clustering is None:
        return first
    said = [first]
    if clustering.at_limit:
        said.append(f"K reached the limit of {k}, so there may be more: raise cluster.max_k.")
    if clustering.tree and len(clustering.tree.splits) > 1 and structure.kind == "distinct":
        said.append(f"The levels that hold are: {on_levels(clustering.tree)}.")
    if clustering.also_supported:
        said.append(f"The data also support K = {listed(clustering.also_supported)}.")
    said += clustering.skipped.values()
    blamed = structure.artefact.source if structure.artefact else None
    said += [
        f"Apart from this, {words(name)} has a split that no other layer shows, as a batch in that "
        f"assay would; layers=[{name}] looks into it alone."
        for name in clustering.private
        if name != blamed and f"layers=[{name}]" not in " ".join(said)
    ]
    return " ".join(said)


def _on_partition(structure: Structure, k: int) -> str:
    pairs = structure.pairs
    untested = pairs["kind"] == "untested"
    names = natural_order(pd.concat([pairs["first"], pairs["second"]]))
    tested = set(pairs.loc[~untested, ["first", "second"]].to_numpy().ravel())
    small = [name for name in names if name not in tested]
    if len(pairs) and untested.all():
        return f"The {k} groups are too small to test: do not treat them as molecular subtypes."
    subject = listed(n for n in names if n in tested) if small else f"The {k} subtypes"
    if structure.artefact:
        remedy = structure.artefact.remedy
        text = f"{subject} are suspect, because {structure.cause}; {remedy[0].lower()}{remedy[1:]}"
    elif structure.kind == "distinct":
        which = "that can be tested " * bool(untested.any() and not small)
        text = (
            f"{subject} are distinct: there is a gap between every two {which}"
            f"(weakest {p_text(structure.gap_p)})."
        )
    elif structure.kind == "continuum":
        text = f"{subject} lie on a continuum: {_gaps(pairs[~untested])}."
    else:
        text = f"The {k} groups show no structure: do not treat them as molecular subtypes."
    are = "is" if len(small) == 1 else "are"
    return text + f" {listed(small)} {are} too small to test." * bool(small)


def on_levels(tree: Tree) -> str:
    """Return, for example, "2 distinct groups; within C1, 3 classes of a continuum"."""
    return "; ".join(
        f"within {split.parent}, " * bool(split.parent) + _parts(split) for split in tree.splits
    )


def drawn_tree(tree: Tree) -> list[str]:
    """Return a line for each group, indented under the group that it is part of."""
    splits = {split.parent: split for split in tree.splits}

    def lines(name: str, patients: int, depth: int) -> Iterator[str]:
        split = splits.get(name)
        parts = f": {_parts(split)}" if split else ""
        yield f"{'    ' * depth}{name or 'All'} ({counted(patients, 'patient')}){parts}"
        for part, size in split.sizes.items() if split else ():
            yield from lines(part, size, depth + 1)

    return list(lines("", len(tree.labels), 0))


def _parts(split: Split) -> str:
    return f"{len(split.sizes)} {_PARTS[split.structure]}"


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
        if lowest >= REPLICATES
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
