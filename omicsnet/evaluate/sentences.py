"""Structure, replication, contribution and prognosis in plain words."""

import math
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from omicsnet.cluster.results import Clustering, Split, Structure, Tree
from omicsnet.evaluate.outcomes import MIN_AT_RISK, CoxModel, EndpointSurvival, RestrictedMeans
from omicsnet.evaluate.results import STABLE, Replication
from omicsnet.stats.categories import natural_order
from omicsnet.stats.survival import DAYS_IN_YEAR
from omicsnet.wording import counted, endpoint_name, listed, p_text, words

_PARTS = {
    "distinct": "distinct groups",
    "suspect": "suspect groups",
    "continuum": "classes of a continuum",
    "none": "groups without structure",
}
_MOST_PAIRS_NAMED = 4
OPTIMISTIC = " This is optimistic, because survival was used to select the features."
NO_SURVIVAL = (
    "To compare overall survival, add each patient's follow-up time and vital status to the "
    "clinical table, as the columns os_time and os_event."
)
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
        said.append(f"These nested splits are reproducible: {on_levels(clustering.tree)}.")
    if clustering.also_supported:
        said.append(f"The data also support K = {listed(clustering.also_supported)}.")
    said += clustering.skipped.values()
    blamed = structure.artefact.source if structure.artefact else None
    said += [
        f"Separately, {words(name)} splits the patients in a way that no other layer does, which "
        f"suggests a batch effect in that assay; to examine it alone, set layers=[{name}]."
        for name in clustering.private
        if name != blamed and f"layers=[{name}]" not in " ".join(said)
    ]
    return " ".join(said)


def too_small(structure: Structure) -> list[str]:
    """Return the groups that could be tested against no other."""
    pairs = structure.pairs
    tested = set(pairs.loc[pairs["kind"] != "untested", ["first", "second"]].to_numpy().ravel())
    return [name for name in _groups(structure) if name not in tested]


def _groups(structure: Structure) -> list[str]:
    return natural_order(structure.pairs[["first", "second"]].to_numpy().ravel())


def _on_partition(structure: Structure, k: int) -> str:
    pairs = structure.pairs
    untested = pairs["kind"] == "untested"
    small = too_small(structure)
    if len(pairs) and untested.all():
        return f"The {k} groups are too small to test: do not treat them as molecular subtypes."
    subject = (
        listed(n for n in _groups(structure) if n not in small) if small else f"The {k} subtypes"
    )
    if structure.artefact:
        remedy = structure.artefact.remedy
        text = f"{subject} are suspect, because {structure.cause}; {remedy[0].lower()}{remedy[1:]}"
    elif structure.kind == "distinct":
        which = "that can be tested " * bool(untested.any() and not small)
        text = (
            f"{subject} are distinct: every pair {which}is separated by a gap in which few "
            f"patients lie (largest {p_text(structure.gap_p)})."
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
    how = {"yes": "replicate", "partly": "partly replicate", "no": "do not replicate"}
    figures = listed(f"{index:.2f} {what}" for what, index in measured.items())
    weak = replication.unstable
    unstable = f" Unstable (mean Jaccard index under {STABLE}): {listed(weak)}." * bool(weak)
    return (
        f"They {how[replication.replicates]}: when the analysis is repeated, the mean adjusted "
        f"Rand index (1 for identical subtypes) is {figures}.{unstable}"
    )


def on_contribution(contribution: pd.DataFrame) -> str:
    """Give each layer's share, where there are several."""
    if len(contribution) == 1:
        return ""
    shares = listed(
        f"{words(str(name))} {share:.0%}" for name, share in contribution["share"].items()
    )
    return f"Each layer's share of the separation between the subtypes: {shares}."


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
        return tuple(sentences or [f"Survival was not tested. {NO_SURVIVAL}"])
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


def in_years(days: float) -> str:
    """Word a time in the one unit that the report uses, such as "5 years" or "0.62 years"."""
    years = days / DAYS_IN_YEAR
    text = f"{round(years, 1):g}" if years >= 1 else f"{years:.2g}"
    return f"{text} year{'s' * (text != '1')}"


def median_text(result: EndpointSurvival, subtype: str) -> str:
    """Word a subtype's median survival, or say why there is none to quote."""
    at_risk = result.at_risk_at_median(subtype)
    if math.isnan(at_risk):
        return "not reached"
    if at_risk < MIN_AT_RISK:
        return f"not reliable ({counted(int(at_risk), 'patient')} at risk)"
    return in_years(result.groups.at[subtype, "median"])


def _headline(result: EndpointSurvival, level: float) -> str:
    name = endpoint_name(result.endpoint)
    counts = f"{counted(result.events, 'event')} in {counted(result.patients, 'patient')}"
    if result.excluded:
        counts += f", {result.excluded:,} excluded for a missing time or status"
    if result.censored_at is not None:
        counts += f"; follow-up censored at {in_years(result.censored_at)}"
    if result.p is None:
        return f"{name} cannot be compared between the subtypes ({counts})."
    finding = "differs" if result.p < level else "does not clearly differ"
    test = f"{TEST_NAMES[result.test]} {p_text(result.p)}"
    if result.by_study is not None and result.test != "selection":
        test += ", stratified by study"
    if result.optimistic_p is not None:
        test += f", where the uncorrected, optimistic test gives {p_text(result.optimistic_p)}"
    return f"{name} {finding} between the subtypes ({test}; {counts})."


def _details(result: EndpointSurvival, reasons: Mapping[str, str], level: float) -> Iterator[str]:
    model = result.adjusted or result.unadjusted
    # Where survival chose the features, `Selection` words the figures that are not optimistic.
    caveat = OPTIMISTIC * (result.test == "selection")
    if model is not None and not caveat:
        yield from _model_sentences(model, reasons, level)
    if model is not None and result.restricted_means is not None and not caveat:
        if result.unadjusted is not None and not model.proportional_p < level:
            test = p_text(result.unadjusted.proportional_p)
            yield f"Without adjustment, the hazards are not proportional ({test})."
        yield _on_restricted_means(result.restricted_means)
    if result.concordance is not None and not caveat:
        gain = result.concordance
        baseline = f"{listed(gain.adjusted_for)} alone" if gain.adjusted_for else "chance"
        yield (
            f"The cross-validated C-index is {gain.with_subtypes:.3f} with the subtypes and "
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


def _on_restricted_means(means: RestrictedMeans) -> str:
    years = means.table / DAYS_IN_YEAR
    others = years.dropna(subset="difference")
    differences = listed(
        f"{row.difference:+.2f} years for {row.Index} (95% CI {row.difference_lower:+.2f} to "
        f"{row.difference_upper:+.2f})"
        for row in others.itertuples()
    )
    return (
        f"Over the first {in_years(means.horizon)}, the unadjusted restricted mean survival time "
        f"is {years.at[means.reference, 'mean']:.2f} years in {means.reference}; the difference "
        f"from that is {differences}."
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
            f"{opening} ({counted(model.patients, 'patient')}), Cox regression gives "
            f"{p_text(model.p)} for the subtypes; the most significant hazard ratio is "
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
