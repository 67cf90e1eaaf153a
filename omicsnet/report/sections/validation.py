"""A run's subtypes in another cohort, beside what discovery found."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from omicsnet.describe.results import Validation
from omicsnet.evaluate.outcomes import Prognosis
from omicsnet.evaluate.sentences import in_years
from omicsnet.report.blocks import Block, Plot, Table, Text, notes
from omicsnet.report.charts.groups import note_above, rectangles, stacked_shares
from omicsnet.report.charts.labels import label_columns
from omicsnet.report.charts.points import scatter
from omicsnet.report.palette import GREY, INK, Palette
from omicsnet.report.sections.survival import (
    curve_rows,
    draw_curves,
    draw_forests,
    hazard_rows,
    median_table,
)
from omicsnet.report.sheet import Sheet, add_key
from omicsnet.wording import endpoint_name, listed, p_text

_COHORTS = ("Discovery", "This cohort")
_IN_GROUP = {
    "discovery_in_group": ("Discovery", GREY),
    "in_group": ("This cohort", INK),
    "null_in_group": ("Null cohorts", "#d9dde2"),
}


def _draw_shares(table: pd.DataFrame, palette: Palette, sheet: Sheet) -> None:
    counts = table[["discovery_patients", "patients"]].T.set_axis(_COHORTS)
    ax = stacked_shares(sheet, counts, [palette.colours[s] for s in table.index], width=2.6)
    add_key(ax, palette.legend(table.index), right=0.25)


def _draw_in_group(table: pd.DataFrame, palette: Palette, sheet: Sheet) -> None:
    ax = sheet.panel(max(1.6, 0.45 * len(table)), 1.4)
    for i, (column, (_, colour)) in enumerate(_IN_GROUP.items()):
        left = np.arange(len(table)) - 0.39 + 0.26 * i
        rectangles(ax, left, left + 0.26, 0 * left, table[column].fillna(0), colour)
    label_columns(ax, palette.labels(table.index))
    ax.set(ylim=(0, 1), ylabel="In-group proportion")
    add_key(ax, dict(pair for name, pair in _IN_GROUP.items() if table[name].notna().any()))


def _draw_concordance(validation: Validation, palette: Palette, sheet: Sheet) -> None:
    sheet.columns = 4
    concordance = validation.table.set_index("subtype")["concordance"]
    for subtype in palette.among(validation.markers["subtype"]):
        rows = validation.markers[validation.markers["subtype"] == subtype]
        points = rows[["discovery_effect", "effect"]].dropna().to_numpy()
        reach = 1.08 * np.abs(points).max(initial=0.5)
        ax = sheet.panel(1.5, 1.5)
        ax.axline((0, 0), slope=1, color=GREY, linewidth=0.6, linestyle="--")
        scatter(ax, points, [palette.colours[subtype]], area=6)
        ax.set(xlim=(-reach, reach), ylim=(-reach, reach), xlabel=_COHORTS[0], ylabel=_COHORTS[1])
        r = concordance[subtype]
        note_above(ax, palette.names[subtype], "" if np.isnan(r) else f"Concordance {r:.2f}")


def _survival(discovery: Prognosis, here: Prognosis, palette: Palette) -> Iterator[Block]:
    shared = [name for name in here.endpoints if name in discovery.endpoints]
    if not shared:
        yield Text("Comparing survival needs the same endpoint in both cohorts.", "missing")
    for endpoint in shared:
        both = zip(_COHORTS, (discovery.endpoints[endpoint], here.endpoints[endpoint]), strict=True)
        results, title = {name: r for name, r in both if r.curves}, endpoint_name(endpoint)
        if not results:
            continue
        name = f"validation_kaplan_meier_{endpoint}"
        caption = "Kaplan-Meier curves." + "".join(
            f" {cohort}: follow-up is censored at {in_years(result.censored_at)}."
            for cohort, result in results.items()
            if result.censored_at is not None
        )
        yield Plot(name, title, caption, partial(draw_curves, results, palette))
        models = {
            f"{cohort}, adjusted for {listed(model.adjusted_for)}"
            if model.adjusted_for
            else cohort: model
            for cohort, result in results.items()
            if (model := result.adjusted or result.unadjusted)
        }
        if models:
            ratios, draw = f"{title}: hazard ratios", partial(draw_forests, models, palette)
            yield Plot(
                f"validation_forest_{endpoint}", ratios, "Cox regression in each cohort.", draw
            )
            yield Table(
                f"validation_hazard_ratios_{endpoint}", ratios, hazard_rows(models, palette)
            )
        yield median_table(f"validation_survival_{endpoint}", title, results, "cohort", palette)
        rows = curve_rows({cohort: result.curves for cohort, result in results.items()}, "cohort")
        yield Table(name, f"{title}: curves", rows, show="file")


def validation_blocks(
    validation: Validation, discovery: Prognosis | None, here: Prognosis | None, palette: Palette
) -> Iterator[Block]:
    """Yield the shares, markers and survival of both cohorts."""
    table = validation.table.set_index("subtype")
    table = table.loc[palette.among(table.index)]
    caption = (
        f"Chi-squared {p_text(validation.shares_p)}. Shares can differ simply because the cohorts "
        "recruited different patients, so this does not decide the validation."
    )
    yield Plot(
        "validation_shares", "Subtype shares", caption, partial(_draw_shares, table, palette)
    )
    caption = (
        "The share of a subtype's patients whose nearest neighbour is in the same subtype. Null "
        "cohorts are this cohort with its features scrambled."
    )
    draw = partial(_draw_in_group, table, palette)
    yield Plot("validation_in_group", "In-group proportion", caption, draw)
    if len(validation.markers):
        caption = "Each point is a marker from discovery, with its Cohen's d in both cohorts."
        draw = partial(_draw_concordance, validation, palette)
        yield Plot("validation_markers", "Concordance of the markers", caption, draw)
    caption = (
        "Concordance is the correlation between the markers' effect sizes in the two cohorts. "
        "Strength is the slope of that relation: 1 where they are as large as in discovery."
    )
    rows = table[["reproduced", *table.columns.drop("reproduced")]].reset_index()
    yield Table("validation", "Validation by subtype", rows, caption, "open")
    yield Table(
        "validation_markers", "Marker effects in both cohorts", validation.markers, show="file"
    )
    yield from notes(map(palette.in_text, validation.notes))
    if discovery and here:
        yield from _survival(discovery, here, palette)
