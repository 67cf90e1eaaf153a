"""Clinical variables, and agreement with existing labels."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from omicsnet.describe.results import Agreement, Description, TableOne, Unavailable
from omicsnet.report.blocks import Block, Plot, Table, Text, notes
from omicsnet.report.charts.groups import boxes, flows, note_above, stacked_shares
from omicsnet.report.layout import leading, shown_levels
from omicsnet.report.palette import OTHER_COLOURS, Palette, other_colours
from omicsnet.report.sheet import Sheet, add_key
from omicsnet.wording import p_text

_MAX_PANELS = 9
_MAX_FLOWS = 4
_MAX_FLOW_LEVELS = 14


def _of(variable: str, table: TableOne) -> pd.DataFrame:
    return table.counts[table.counts["variable"] == variable]


def _levels(rows: pd.DataFrame, limit: int) -> dict[str, str]:
    return shown_levels(rows.groupby("level")["count"].sum(), limit)


def _counts(rows: pd.DataFrame, levels: dict[str, str], palette: Palette) -> pd.DataFrame:
    """Subtypes by the labels of `levels`."""
    rows = rows[rows["count"] > 0]
    counts = rows.groupby(["subtype", rows["level"].map(levels)])["count"].sum().unstack()
    subtypes, labels = palette.among(counts.index), list(dict.fromkeys(levels.values()))
    return counts.reindex(subtypes, columns=labels).fillna(0).set_axis(palette.labels(subtypes))


def _draw_variables(
    table: TableOne, both: list[TableOne], labels: pd.Series, palette: Palette, sheet: Sheet
) -> None:
    """The first of `both` chooses the variables, and all of them the levels' colours."""
    ranked = both[0].tests.sort_values("q", kind="stable")["variable"]
    tests = table.tests.set_index("variable", drop=False)
    tests = tests.loc[leading(ranked, tests.index, _MAX_PANELS)]
    for test in tests.sort_values("kind", kind="stable").itertuples():
        if test.kind == "numeric":
            ax = boxes(sheet, table.numeric[test.variable], labels, palette)
        else:
            everyone = pd.concat(_of(test.variable, part) for part in both if len(part.counts))
            levels = _levels(everyone, len(OTHER_COLOURS))
            counts = _counts(_of(test.variable, table), levels, palette)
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
        counts = _counts(rows, _levels(rows, _MAX_FLOW_LEVELS), palette)
        note = f"Adjusted Rand index {row.adjusted_rand:.2f}"
        flows(sheet, counts, palette.legend(palette.names), title=row.label, note=note)


def clinical_blocks(
    description: Description, lead: Description, palette: Palette
) -> Iterator[Block]:
    """Yield Table 1, and the agreement with existing labels."""
    table, agreement = description.table_one, description.agreement
    if isinstance(table, Unavailable):
        yield Text(table.reason, "missing")
    else:
        if len(table.tests):
            caption = "The variables that differ most between the subtypes."
            both = [part.table_one for part in lead.both if isinstance(part.table_one, TableOne)]
            draw = partial(_draw_variables, table, both, description.labels, palette)
            yield Plot("clinical", "Clinical variables", caption, draw)
        caption = (
            "Median (quartiles), or count (percent). The effect is eta squared for a number, and "
            "bias-corrected Cramér's V for a category."
        )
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
