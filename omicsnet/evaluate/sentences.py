"""Structure, replication, contribution and prognosis in plain words."""

import math
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from omicsnet.cluster.results import REPLICATES, Clustering, Split, Structure, Tree
from omicsnet.evaluate.outcomes import CoxModel, EndpointSurvival
from omicsnet.evaluate.results import Replication
from omicsnet.stats.categories import natural_order
from omicsnet.wording import counted, endpoint_name, listed, p_text, words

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
TEST_NAMES = {
    "log-rank": "log-rank",
    "permutation": "permutation log-rank",
    "selection": "selection-corrected",
}


def on_structure(structure: Structure, k: int, clustering: Clustering | None) -> str:
    """Say whether the groups are distinct, and what else the choice of K found."""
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
    """Say how well refits agree, and name the unstable subtypes."""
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
    """Give each layer's share, where there are several."""
    if len(contribution) == 1:
        return ""
    shares = listed(
        f"{words(str(name))} {share:.0%}" for name, share in contribution["share"].items()
    )
    return f"The layers' shares of their separation are {shares}."


def prognosis_sentences(
    endpoints: Mapping[str, EndpointSurvival],
    withheld: Sequence[str],
    reasons: Mapping[str, str],
    level: float,
) -> tuple[str, ...]:
    """One sentence for each endpoint, and the details of the first that could be tested.

    `withheld` says which endpoints are not tested, and why. `reasons` has, for each adjustment
    column, what to say if a model had to leave it out.
    """
    sentences, detailed = [text.removesuffix(".") + "." for text in withheld], False
    if not endpoints:
        absent = "Survival was not tested: that needs os_time and os_event in a clinical table."
        return tuple(sentences or [absent])
    if max(len(result.groups) for result in endpoints.values()) == 1:
        return ("Survival was not compared, as there is only one group.",)
    for result in endpoints.values():
        sentences.append(_headline(result, level))
        if result.p is not None and not detailed:
            sentences += _details(result, reasons, level)
            detailed = True
    return tuple(sentences)


def ratio_text(ratio: float, lower: float, upper: float) -> str:
    """Word a hazard ratio and its interval for a sentence."""
    return f"{ratio:.2f} (95% CI {lower:.2f} to {upper:.2f})" if ratio > 0 else "not estimable"


def _headline(result: EndpointSurvival, level: float) -> str:
    name = endpoint_name(result.endpoint)
    counts = f"{counted(result.events, 'event')} in {counted(result.patients, 'patient')}"
    if result.excluded:
        counts += f", {result.excluded:,} excluded for want of a time or an event"
    if result.p is None:
        return f"{name} cannot be compared between the subtypes ({counts})."
    finding = "differs" if result.p < level else "does not clearly differ"
    test = f"{TEST_NAMES[result.test]} {p_text(result.p)}"
    if result.by_study is not None and result.test != "selection":
        test += ", stratified by study"
    if result.optimistic_p is not None:
        test += f", where the plain, optimistic test gives {p_text(result.optimistic_p)}"
    return f"{name} {finding} between the subtypes ({test}; {counts})."


def _details(result: EndpointSurvival, reasons: Mapping[str, str], level: float) -> Iterator[str]:
    model = result.adjusted or result.unadjusted
    # Where survival chose the features, `Selection` words the figures that are not optimistic.
    caveat = " This is optimistic, as survival chose the features." * (result.test == "selection")
    if model is not None and not caveat:
        yield from _model_sentences(model, reasons, level)
    if result.concordance is not None and not caveat:
        gain = result.concordance
        baseline = f"{listed(gain.adjusted_for)} alone" if gain.adjusted_for else "chance"
        yield (
            f"On held-out patients, concordance is {gain.with_subtypes:.3f} with the subtypes and "
            f"{gain.baseline:.3f} by {baseline} ({gain.gain:+.3f})."
        )
    if result.strata is not None:
        tests = listed(f"{p_text(p)} in {name}" for name, p in result.strata.tests["p"].items())
        yield (
            f"Within each {result.strata.column}, the stratified log-rank test gives "
            f"{p_text(result.strata.p)} ({tests}).{caveat}"
        )
    if result.interaction is not None:
        p = result.interaction.p
        finding = "differs" if p is not None and p < level else "does not clearly differ"
        yield (
            f"The association of {result.interaction.column} with survival {finding} between the "
            f"subtypes (interaction {p_text(p)}).{caveat}"
        )


def _model_sentences(model: CoxModel, reasons: Mapping[str, str], level: float) -> Iterator[str]:
    opening = f"Adjusted for {listed(model.adjusted_for)}" if model.adjusted_for else "Unadjusted"
    # The subtypes' terms come first.
    terms = model.terms[(model.terms["column"] == "subtype").cummin()]
    known = terms.dropna(subset="hazard_ratio")
    if known.empty:
        yield f"{opening}, the subtypes' hazard ratios are not estimable."
    else:
        worst = known.loc[known["p"].idxmin()]
        yield (
            f"{opening} ({counted(model.patients, 'patient')}), the subtypes have "
            f"{p_text(model.p)}; the clearest hazard ratio is "
            f"{ratio_text(*worst[['hazard_ratio', 'lower', 'upper']])}, for {worst['level']} "
            f"against {worst['reference']}."
        )
        if unknown := terms.loc[terms["hazard_ratio"].isna(), "level"].tolist():
            yield f"For {listed(unknown)}, the hazard ratio is not estimable."
    if model.proportional_p < level:
        yield (
            f"The hazards are not proportional ({p_text(model.proportional_p)}), so read these "
            "ratios as averages over the follow-up."
        )
    for name, reason in reasons.items():
        if name not in model.adjusted_for:
            yield f"Not adjusted for {name}, which {reason}."
