"""Clinical variables, and agreement with existing labels."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from omicsnet.describe.results import Agreement, Description, TableOne, Unavailable
from omicsnet.report.blocks import Block, Plot, Table, Text, notes
from omicsnet.report.charts.groups import boxes, flows, note_above, stacked_shares
from omicsnet.report.layout import leading
from omicsnet.report.palette import OTHER_COLOURS, Palette, other_colours
from omicsnet.report.sheet import Sheet, add_key
from omicsnet.wording import p_text

_MAX_PANELS = 9
_MAX_FLOWS = 4
_MAX_FLOW_LEVELS = 14


def _counts(rows: pd.DataFrame, palette: Palette, limit: int) -> pd.DataFrame:
    """Subtypes by levels, with the rarest levels pooled past `limit`."""
    rows = rows[rows["count"] > 0]
    totals = rows.groupby("level", sort=False)["count"].sum()
    kept = totals.index if len(totals) <= limit else totals.nlargest(limit - 1).index
    levels = rows["level"].where(rows["level"].isin(kept), "other")
    counts = (
        rows.groupby([rows["subtype"], levels], sort=False)["count"].sum().unstack(fill_value=0)
    )
    subtypes = palette.among(counts.index)
    return counts.loc[
        subtypes, sorted(levels.unique(), key=lambda level: level not in kept)
    ].set_axis(palette.labels(subtypes))


def _draw_variables(
    table: TableOne, lead: TableOne, labels: pd.Series, palette: Palette, sheet: Sheet
) -> None:
    ranked = lead.tests.sort_values("q", kind="stable")["variable"]
    tests = table.tests.set_index("variable", drop=False)
    tests = tests.loc[leading(ranked, tests.index, _MAX_PANELS)]
    for test in tests.sort_values("kind", kind="stable").itertuples():
        if test.kind == "numeric":
            ax = boxes(sheet, table.numeric[test.variable], labels, palette)
        else:
            rows = table.counts[table.counts["variable"] == test.variable]
            counts = _counts(rows, palette, len(OTHER_COLOURS))
            colours = other_colours(counts.columns)
            ax = stacked_shares(sheet, counts, list(colours.values()), width=1.3)
            add_key(ax, colours, right=0.2)
        note_above(ax, test.variable, "" if pd.isna(test.q) else p_text(test.q, "q"))


def _printed(table: TableOne, palette: Palette) -> pd.DataFrame:
    """One row per level and one column per subtype, with each test on its variable's first row."""
    cells = table.cells.fillna({"level": ""}).set_index(["variable", "level"])
    by_subtype = cells[~cells["is_total"]]
    columns = [cells.loc[cells["is_total"], "text"].rename("all_patients")] + [
        by_subtype.loc[by_subtype["column"] == subtype, "text"].rename(palette.names[subtype])
        for subtype in palette.among(by_subtype["column"])
    ]
    rows = pd.concat(columns, axis=1).fillna("")
    variables = rows.index.get_level_values("variable")
    tests = table.tests.set_index("variable").reindex(variables)[["effect", "p", "q"]]
    tests = tests.mask(variables.duplicated()[:, None].repeat(3, axis=1)).set_axis(rows.index)
    return pd.concat([rows, tests], axis=1).reset_index(allow_duplicates=True)


def _draw_flows(agreement: Agreement, palette: Palette, sheet: Sheet) -> None:
    sheet.columns = 2
    for row in agreement.table.head(_MAX_FLOWS).itertuples():
        rows = agreement.flows[agreement.flows["label"] == row.label]
        counts = _counts(rows, palette, _MAX_FLOW_LEVELS)
        note = f"Adjusted Rand index {row.adjusted_rand:.2f}"
        flows(sheet, counts, palette.legend(palette.names), title=row.label, note=note)


def clinical_blocks(
    description: Description, lead: Description, palette: Palette
) -> Iterator[Block]:
    table, agreement = description.table_one, description.agreement
    if isinstance(table, Unavailable):
        yield Text(table.reason, "missing")
    else:
        if len(table.tests):
            caption = "The variables that differ most between the subtypes."
            first = lead.table_one if isinstance(lead.table_one, TableOne) else table
            draw = partial(_draw_variables, table, first, description.labels, palette)
            yield Plot("clinical", "Clinical variables", caption, draw)
        caption = "Median (quartiles), or count (percent). The table of tests names each effect."
        yield Table("table_one", "Table 1", _printed(table, palette), caption, "open")
        yield Table("clinical_tests", "Tests of clinical variables", table.tests)
        yield Table("clinical_counts", "Counts by level", table.counts, show="file")
        yield from notes(table.notes)
    if isinstance(agreement, Unavailable):
        yield Text(agreement.reason, "missing")
    elif len(agreement.table):
        title = "Agreement with existing labels"
        caption = "The adjusted Rand index is 1 for the same grouping, and about 0 by chance."
        yield Plot("agreement", title, caption, partial(_draw_flows, agreement, palette))
        yield Table("agreement", title, agreement.table)
        yield Table("agreement_counts", f"{title}: counts", agreement.flows, show="file")
