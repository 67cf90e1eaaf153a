"""Survival by subtype and, where it chose the features, the evidence that does not reuse it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from omicsnet.evaluate.outcomes import (
    MIN_AT_RISK,
    AssignedSurvival,
    Control,
    CoxModel,
    EndpointSurvival,
    Interaction,
    Prognosis,
    RestrictedMeans,
    Selection,
    Strata,
)
from omicsnet.evaluate.sentences import NO_SURVIVAL, OPTIMISTIC, TEST_NAMES, in_years, median_text
from omicsnet.report.blocks import Block, Plot, Table, Text, figures_first
from omicsnet.report.charts.groups import pair_cells
from omicsnet.report.charts.survival import forest, kaplan_meier
from omicsnet.report.palette import FAINT, GREY, SUPPORTED, Palette, other_colours
from omicsnet.report.sheet import Sheet, short
from omicsnet.stats.survival import DAYS_IN_YEAR
from omicsnet.wording import counted, endpoint_name, heading, listed, p_text, words

_TEST_FIELDS = ("endpoint", "patients", "events", "excluded", "test", "p", "optimistic_p")
_MEDIANS = (
    f"A median is not given where fewer than {MIN_AT_RISK} patients were still at risk at that "
    "time. Expected events are those of the log-rank test."
)
_CONTROL_FIELDS = ("layer", "k", "p", "optimistic_p", "agreement", "auc")


def _significance(survival: EndpointSurvival) -> str:
    if len(survival.curves) < 2:
        return ""
    text = f"{TEST_NAMES[survival.test].capitalize()} {p_text(survival.p)}"
    if survival.optimistic_p is not None:
        text += f" (optimistic {p_text(survival.optimistic_p)})"
    return text


def draw_curves(panels: Mapping[str, EndpointSurvival], palette: Palette, sheet: Sheet) -> None:
    """Draw a Kaplan-Meier panel for each result."""
    sheet.columns = 2
    for title, survival in panels.items():
        kaplan_meier(sheet, survival.curves, palette, title=title, note=_significance(survival))


def _term_name(term: pd.Series, palette: Palette) -> str:
    pair = [term["level"], term["reference"]]
    if term["column"] == "subtype":
        return " vs ".join(short(name, 20) for name in palette.labels(pair))
    if pd.isna(term["reference"]) or not term["reference"]:
        return f"{term['column']} ({term['level']})" if term["level"] else str(term["column"])
    return f"{term['column']}: {pair[0]} vs {pair[1]}"


def draw_forests(models: Mapping[str, CoxModel], palette: Palette, sheet: Sheet) -> None:
    """Draw a forest plot for each model, all on one scale."""
    sheet.columns = 1
    scale = pd.concat(model.terms for model in models.values())
    for title, model in models.items():
        subtypes = model.terms["level"].where(model.terms["column"] == "subtype")
        order = palette.arrange(subtypes.reset_index(drop=True))
        rows = model.terms.iloc[order.index]
        rows.index = [_term_name(term, palette) for _, term in rows.iterrows()]
        colours = [palette.colours.get(subtype, GREY) for subtype in order]
        forest(sheet, rows, colours, title=title, scale=scale)


def hazard_rows(models: Mapping[str, CoxModel], palette: Palette) -> pd.DataFrame:
    """Return the models' terms as one table."""
    rows = pd.concat({name: m.terms for name, m in models.items()}, names=["model", "term"])
    rows = rows.reset_index().drop(columns="term")
    for column in ("level", "reference"):
        rows[column] = rows[column].mask(rows["column"] == "subtype", palette.labels(rows[column]))
    return rows


def median_table(
    name: str, title: str, results: Mapping[str, EndpointSurvival], key: str, palette: Palette
) -> Table:
    """Return the events and medians, with each result's name under `key`. The file is in days."""
    groups = {each: r.groups.loc[palette.among(r.groups.index)] for each, r in results.items()}
    rows = pd.concat(groups, names=[key, "subtype"]).reset_index()
    pairs = [(results[each], subtype) for each, subtype in rows[[key, "subtype"]].to_numpy()]
    rows["at_risk_at_median"] = [result.at_risk_at_median(subtype) for result, subtype in pairs]
    shown = rows[[key, "subtype", "patients", "events"]].assign(
        expected_events=rows["expected"], median=[_median_with_interval(*pair) for pair in pairs]
    )
    shown[key] = shown[key].map(endpoint_name if key == "endpoint" else heading)
    return Table(name, title, rows, _MEDIANS, excerpt=shown)


def _median_with_interval(survival: EndpointSurvival, subtype: str) -> str:
    text = median_text(survival, subtype)
    if survival.at_risk_at_median(subtype) >= MIN_AT_RISK:
        years = survival.groups.loc[subtype, ["median_lower", "median_upper"]] / DAYS_IN_YEAR
        low, high = ("not reached" if pd.isna(limit) else f"{limit:.1f}" for limit in years)
        text += f" (95% CI {low} to {high})"
    return text


def _restricted_means(
    means: RestrictedMeans, stem: str, title: str, caveat: str, palette: Palette
) -> Table:
    table = means.table.loc[palette.among(means.table.index)]
    years = table.drop(columns="p") / DAYS_IN_YEAR
    reference = palette.names[means.reference]
    shown = pd.DataFrame(
        {
            "restricted_mean": _with_intervals(years.iloc[:, :3], "{:.2f}"),
            "difference": _with_intervals(years.iloc[:, 3:], "{:+.2f}"),
            "p": table["p"],
        }
    )
    shown.loc[means.reference, "difference"] = "reference"
    caption = (
        "The hazards are not proportional, so a single hazard ratio can mislead. This is the "
        f"average number of years without an event in the first {in_years(means.horizon)} (the "
        f"area under the Kaplan-Meier curve), and its difference from {reference}. Both are "
        f"unadjusted, with 95% confidence intervals.{caveat}"
    )
    return Table(
        f"restricted_mean_{stem}",
        f"{title}: restricted mean survival time",
        table.assign(horizon=means.horizon).reset_index(),
        caption,
        "open",
        shown.reset_index(),
    )


def _with_intervals(figures: pd.DataFrame, form: str) -> list[str]:
    return [
        "not estimable" if pd.isna(row[0]) else f"{form} years ({form} to {form})".format(*row)
        for row in figures.to_numpy()
    ]


def curve_rows(results: Mapping[str, Mapping[str, pd.DataFrame]], key: str) -> pd.DataFrame:
    """Return the curves as one table, with each result's name under `key`."""
    curves = {(name, s): curve for name, by in results.items() for s, curve in by.items()}
    return pd.concat(curves, names=[key, "subtype", "days"]).reset_index()


def _draw_pairs(pairs: pd.DataFrame, palette: Palette, sheet: Sheet) -> None:
    kinds = pairs["q"].le(0.05).map({True: "q ≤ 0.05", False: "q > 0.05"})
    pair_cells(sheet, pairs, pairs["q"], kinds, {"q ≤ 0.05": SUPPORTED, "q > 0.05": FAINT}, palette)


def _draw_strata(strata: Strata, palette: Palette, sheet: Sheet) -> None:
    sheet.columns = 2
    for level, curves in strata.curves.items():
        note = p_text(strata.tests.loc[level, "p"])
        kaplan_meier(sheet, curves, palette, title=f"{strata.column}: {level}", note=note)


def _draw_studies(studies: pd.DataFrame, palette: Palette, sheet: Sheet) -> None:
    sheet.columns = 1
    for subtype in palette.among(studies["subtype"]):
        rows = studies[studies["subtype"] == subtype]
        rows = rows.set_axis([short(name, 28) for name in rows["study"]])
        colours = [GREY] * (len(rows) - 1) + [palette.colours[subtype]]
        forest(sheet, rows, colours, title=f"{palette.names[subtype]} vs the rest", scale=studies)


def _draw_interaction(interaction: Interaction, palette: Palette, sheet: Sheet) -> None:
    effects = interaction.effects
    names = [
        f"{palette.names[row.subtype]}: {row.level} vs {row.reference}"
        for row in effects.itertuples()
    ]
    colours = [palette.colours[subtype] for subtype in effects["subtype"]]
    forest(sheet, effects.set_axis(names), colours, title=interaction.column, scale=effects)


def _caveat(survival: EndpointSurvival) -> str:
    return OPTIMISTIC * (survival.optimistic_p is not None)


def _cox_caption(survival: EndpointSurvival, models: list[CoxModel]) -> str:
    model, *others = reversed(models)
    unadjusted = "".join(f" (unadjusted, {p_text(other.proportional_p)})" for other in others)
    text = (
        f"{'Adjusted ' * bool(model.adjusted_for)}Cox regression on "
        f"{counted(model.patients, 'patient')} with {counted(model.events, 'event')}. "
        f"Likelihood-ratio test of the subtypes: {p_text(model.p)}. Test of proportional hazards: "
        f"{p_text(model.proportional_p)}{unadjusted}.{_caveat(survival)}"
    )
    if gain := survival.concordance:
        text += (
            f" The cross-validated C-index is {gain.baseline:.3f} without the subtypes and "
            f"{gain.with_subtypes:.3f} with them."
        )
    return text


def _endpoint(survival: EndpointSurvival, stem: str, palette: Palette) -> Iterator[Block]:
    title, caveat = endpoint_name(survival.endpoint), _caveat(survival)
    caption = (
        f"{counted(survival.patients, 'patient')}, {counted(survival.events, 'event')}; "
        f"{survival.excluded:,} excluded for a missing time or status. Ticks mark censoring."
    )
    if survival.censored_at is not None:
        caption += f" Follow-up is censored at {in_years(survival.censored_at)}."
    yield Plot(
        f"kaplan_meier_{stem}", title, caption, partial(draw_curves, {title: survival}, palette)
    )
    named = {"Unadjusted": survival.unadjusted}
    if survival.adjusted and survival.adjusted.adjusted_for:
        named[f"Adjusted for {listed(survival.adjusted.adjusted_for)}"] = survival.adjusted
    if models := {name: model for name, model in named.items() if model}:
        caption = _cox_caption(survival, list(models.values()))
        draw = partial(draw_forests, models, palette)
        yield Plot(f"forest_{stem}", f"{title}: hazard ratios", caption, draw)
        yield Table(
            f"hazard_ratios_{stem}", f"{title}: hazard ratios", hazard_rows(models, palette)
        )
    if survival.restricted_means:
        yield _restricted_means(survival.restricted_means, stem, title, caveat, palette)
    if (studies := survival.by_study) is not None:
        name, by = f"forest_by_study_{stem}", f"{title} in each study"
        caption = (
            f"Each subtype against the rest. The other models are stratified by study.{caveat}"
        )
        yield Plot(name, by, caption, partial(_draw_studies, studies, palette))
        yield Table(name, by, studies)
    if len(survival.pairs) > 1:
        caption = f"Each cell is the q-value (FDR) of a log-rank test between two subtypes.{caveat}"
        draw = partial(_draw_pairs, survival.pairs, palette)
        yield Plot(f"pairwise_survival_{stem}", f"{title}: pairs", caption, draw)
    if len(survival.pairs):
        caption = f"Log-rank tests, and hazard ratios of the second against the first.{caveat}"
        yield Table(f"pairwise_survival_{stem}", f"{title}: pairs", survival.pairs, caption)
    if (strata := survival.strata) and strata.curves:
        name, within = f"strata_{stem}", f"{title} within {strata.column}"
        caption = f"Stratified log-rank {p_text(strata.p)}.{caveat}"
        yield Plot(name, within, caption, partial(_draw_strata, strata, palette))
        yield Table(name, within, strata.tests.reset_index(names="level"))
        rows = curve_rows(strata.curves, "level")
        yield Table(f"{name}_curves", f"{within}: curves", rows, show="file")
    if (interaction := survival.interaction) and len(interaction.effects):
        name, by = f"treatment_{stem}", f"{title} by {interaction.column}"
        caption = f"The effect within each subtype. Interaction {p_text(interaction.p)}.{caveat}"
        yield Plot(name, by, caption, partial(_draw_interaction, interaction, palette))
        yield Table(name, by, interaction.effects)


def survival_blocks(prognosis: Prognosis, palette: Palette) -> Iterator[Block]:
    """Yield each endpoint's curves, hazard ratios and tests."""
    endpoints = {name: result for name, result in prognosis.endpoints.items() if result.curves}
    if not endpoints:
        yield Text(NO_SURVIVAL, "missing")
        return
    for name, survival in endpoints.items():
        yield from figures_first(_endpoint(survival, name, palette))
    medians = median_table("survival", "Events and median survival", endpoints, "endpoint", palette)
    yield replace(medians, show="open")
    tests = pd.DataFrame(
        {field: getattr(survival, field) for field in _TEST_FIELDS}
        for survival in endpoints.values()
    ).dropna(axis=1, how="all")
    shown = tests.assign(
        endpoint=tests["endpoint"].map(endpoint_name), test=tests["test"].map(TEST_NAMES)
    )
    yield Table("survival_tests", "Tests of survival", tests, excerpt=shown)
    rows = curve_rows({name: result.curves for name, result in endpoints.items()}, "endpoint")
    yield Table("kaplan_meier", "Kaplan-Meier curves", rows, show="file")


def _controls(controls: Mapping[str, Control]) -> Iterator[Block]:
    for layer, control in controls.items():
        groups = {"Discovery patients": control.discovery, "Assigned patients": control.assigned}
        if panels := {title: found for title, found in groups.items() if found and found.curves}:
            # The control's groups are not the run's subtypes, and must not look like them.
            names = dict.fromkeys(name for found in panels.values() for name in found.curves)
            palette = Palette(
                {n: f"Group {i + 1}" for i, n in enumerate(names)}, other_colours(names)
            )
            title = f"Control: raw {words(layer)} features"
            caption = "The same Cox screen and clustering, on the features in place of their codes."
            yield Plot(f"control_{layer}", title, caption, partial(draw_curves, panels, palette))
    rows = pd.DataFrame({f: getattr(c, f) for f in _CONTROL_FIELDS} for c in controls.values())
    caption = "Agreement is the adjusted Rand index with the run's subtypes."
    yield Table("controls", "Controls on raw features", rows, caption)
    features = pd.concat({n: c.features for n, c in controls.items()}, names=["layer", "feature"])
    yield Table("control_features", "Features that passed in the controls", features.reset_index())


def selection_blocks(selection: Selection, palette: Palette) -> Iterator[Block]:
    """Yield the held-out figures and the controls of a screen."""
    yield Text("Correcting for the use of survival in finding the subtypes", "heading")
    yield Text(palette.in_text(" ".join(selection.sentences)))
    if held := selection.held_out:
        figures = {
            "patients": held.patients,
            "events": held.events,
            "hazard_ratio": held.hazard_ratio,
            "lower": held.lower,
            "upper": held.upper,
            "concordance": held.concordance,
        }
        if gain := held.over_covariates:
            figures |= {"covariates_alone": gain.baseline, "with_subtypes": gain.with_subtypes}
        caption = "Each patient was assigned by a repeat of the whole analysis that left them out."
        yield Table(
            "held_out_survival", "Cross-validation", pd.DataFrame([figures]), caption, "open"
        )
    rows = selection.contribution.reset_index(names="layer")
    caption = (
        "Codes are the autoencoders' latent features. Share is the layer's part of the sum of "
        "squares between the subtypes."
    )
    yield Table("selected_codes", "Codes selected from each layer", rows, caption, "open")
    if len(selection.independence):
        rows = selection.independence.reset_index(names="variable")
        yield Table("independence", "Independence from clinical variables", rows, show="open")
    if selection.controls:
        yield from _controls(selection.controls)


def assigned_survival_blocks(assigned: AssignedSurvival, palette: Palette) -> Iterator[Block]:
    """Yield the survival of the patients outside discovery."""
    yield Text("Patients who were not used to find the subtypes", "heading")
    yield Text(palette.in_text(" ".join(assigned.sentences)))
    results = {name: result for name, result in assigned.by_input.items() if result.curves}
    if not results:
        return
    panels = {"Any layers" if n == "all" else f"{heading(n)} alone": r for n, r in results.items()}
    title = f"{endpoint_name(next(iter(results.values())).endpoint)} of assigned patients"
    caption = "The classifier assigned them from all the layers that they have, or from one alone."
    yield Plot("kaplan_meier_assigned", title, caption, partial(draw_curves, panels, palette))
    yield median_table("survival_assigned", title, results, "input", palette)
    rows = curve_rows({name: result.curves for name, result in results.items()}, "input")
    yield Table("kaplan_meier_assigned", f"{title}: curves", rows, show="file")
