"""The prognosis in plain sentences."""

from collections.abc import Iterator, Mapping, Sequence

from omicsnet.evaluate.outcomes import CoxModel, EndpointSurvival
from omicsnet.wording import counted, endpoint_name, listed, p_text

_TESTS = {
    "log-rank": "log-rank",
    "permutation": "permutation log-rank",
    "selection": "selection-corrected",
}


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
    return f"{ratio:.2f} (95% CI {lower:.2f} to {upper:.2f})" if ratio > 0 else "not estimable"


def _headline(result: EndpointSurvival, level: float) -> str:
    name = endpoint_name(result.endpoint)
    counts = f"{counted(result.events, 'event')} in {counted(result.patients, 'patient')}"
    if result.excluded:
        counts += f", {result.excluded:,} excluded for want of a time or an event"
    if result.p is None:
        return f"{name} cannot be compared between the subtypes ({counts})."
    finding = "differs" if result.p < level else "does not clearly differ"
    test = f"{_TESTS[result.test]} {p_text(result.p)}"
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
