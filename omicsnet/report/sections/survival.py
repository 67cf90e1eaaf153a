"""Survival by subtype and, where it chose the features, the evidence that does not reuse it."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from omicsnet.evaluate.outcomes import (
    AssignedSurvival,
    Control,
    CoxModel,
    EndpointSurvival,
    Interaction,
    Prognosis,
    Selection,
    Strata,
)
from omicsnet.evaluate.sentences import TEST_NAMES
from omicsnet.report.blocks import Block, Plot, Table, Text, figures_first
from omicsnet.report.charts.groups import pair_cells
from omicsnet.report.charts.survival import forest, kaplan_meier
from omicsnet.report.palette import FAINT, GREY, SUPPORTED, Palette, other_colours
from omicsnet.report.sheet import Sheet, short
from omicsnet.wording import counted, endpoint_name, heading, listed, p_text, words

_TEST_FIELDS = ("endpoint", "patients", "events", "excluded", "test", "p", "optimistic_p")
_NO_SURVIVAL = (
    "Survival needs a follow-up time and an event for each patient: add the columns os_time and "
    "os_event to the clinical table."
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


def group_rows(results: Mapping[str, EndpointSurvival], key: str, palette: Palette) -> pd.DataFrame:
    """Return the events and medians as one table, with each result's name under `key`."""
    groups = {name: r.groups.loc[palette.among(r.groups.index)] for name, r in results.items()}
    return pd.concat(groups, names=[key, "subtype"]).reset_index()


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
    chosen = survival.optimistic_p is not None
    return " Survival chose the features, so this is optimistic." if chosen else ""


def _cox_caption(survival: EndpointSurvival, model: CoxModel) -> str:
    text = (
        f"Cox regression on {counted(model.patients, 'patient')} with "
        f"{counted(model.events, 'event')}. Subtypes together: {p_text(model.p)}; "
        f"proportional hazards: {p_text(model.proportional_p)}.{_caveat(survival)}"
    )
    if gain := survival.concordance:
        text += (
            f" Held-out concordance is {gain.baseline:.3f} without the subtypes and "
            f"{gain.with_subtypes:.3f} with them."
        )
    return text


def _endpoint(survival: EndpointSurvival, stem: str, palette: Palette) -> Iterator[Block]:
    title, caveat = endpoint_name(survival.endpoint), _caveat(survival)
    caption = (
        f"{counted(survival.patients, 'patient')}, {counted(survival.events, 'event')}; "
        f"{survival.excluded:,} excluded for a missing time or event. Ticks mark censoring."
    )
    yield Plot(
        f"kaplan_meier_{stem}", title, caption, partial(draw_curves, {title: survival}, palette)
    )
    named = {"Unadjusted": survival.unadjusted}
    if survival.adjusted and survival.adjusted.adjusted_for:
        named[f"Adjusted for {listed(survival.adjusted.adjusted_for)}"] = survival.adjusted
    if models := {name: model for name, model in named.items() if model}:
        caption = _cox_caption(survival, list(models.values())[-1])
        draw = partial(draw_forests, models, palette)
        yield Plot(f"forest_{stem}", f"{title}: hazard ratios", caption, draw)
        yield Table(
            f"hazard_ratios_{stem}", f"{title}: hazard ratios", hazard_rows(models, palette)
        )
    if (studies := survival.by_study) is not None:
        name, by = f"forest_by_study_{stem}", f"{title} in each study"
        caption = (
            f"Each subtype against the rest. The other models are stratified by study.{caveat}"
        )
        yield Plot(name, by, caption, partial(_draw_studies, studies, palette))
        yield Table(name, by, studies)
    if len(survival.pairs) > 1:
        caption = f"Each cell is the FDR of the log-rank test between two subtypes.{caveat}"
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
        yield Text(_NO_SURVIVAL, "missing")
        return
    for name, survival in endpoints.items():
        yield from figures_first(_endpoint(survival, name, palette))
    caption = "Medians are in days, with 95% intervals; an empty one was not reached."
    rows = group_rows(endpoints, "endpoint", palette)
    yield Table("survival", "Events and median survival", rows, caption, show="open")
    tests = pd.DataFrame(
        {field: getattr(survival, field) for field in _TEST_FIELDS}
        for survival in endpoints.values()
    )
    yield Table("survival_tests", "Tests of survival", tests.dropna(axis=1, how="all"))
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
            caption = "The same screen and clustering, with no autoencoder."
            yield Plot(f"control_{layer}", title, caption, partial(draw_curves, panels, palette))
    rows = pd.DataFrame({f: getattr(c, f) for f in _CONTROL_FIELDS} for c in controls.values())
    caption = "Agreement is the adjusted Rand index with the run's subtypes."
    yield Table("controls", "Controls on raw features", rows, caption)
    features = pd.concat({n: c.features for n, c in controls.items()}, names=["layer", "feature"])
    yield Table("control_features", "Features that passed in the controls", features.reset_index())


def selection_blocks(selection: Selection, palette: Palette) -> Iterator[Block]:
    """Yield the held-out figures and the controls of a screen."""
    yield Text("Allowing for the screen", "heading")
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
        caption = f"{counted(held.patients, 'patient')} assigned by refits that never saw them."
        yield Table("held_out_survival", "Held out", pd.DataFrame([figures]), caption, "open")
    rows = selection.contribution.reset_index(names="layer")
    caption = "Share is each layer's part of the spread between the subtypes."
    yield Table("selected_codes", "Codes selected from each layer", rows, caption, "open")
    if len(selection.independence):
        rows = selection.independence.reset_index(names="variable")
        yield Table("independence", "Independence from clinical variables", rows, show="open")
    if selection.controls:
        yield from _controls(selection.controls)


def assigned_survival_blocks(assigned: AssignedSurvival, palette: Palette) -> Iterator[Block]:
    """Yield the survival of the patients outside discovery."""
    yield Text("Patients outside discovery", "heading")
    yield Text(palette.in_text(" ".join(assigned.sentences)))
    results = {name: result for name, result in assigned.by_input.items() if result.curves}
    if not results:
        return
    panels = {"Any layers" if n == "all" else f"{heading(n)} alone": r for n, r in results.items()}
    title, caption = "Survival of assigned patients", "By the layers that they were assigned from."
    yield Plot("kaplan_meier_assigned", title, caption, partial(draw_curves, panels, palette))
    yield Table(
        "survival_assigned", title, group_rows(results, "input", palette), "Medians are in days."
    )
    rows = curve_rows({name: result.curves for name, result in results.items()}, "input")
    yield Table("kaplan_meier_assigned", f"{title}: curves", rows, show="file")
