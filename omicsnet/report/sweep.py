"""The page that compares the runs of a sweep."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from omicsnet.report.blocks import Block, Items, Plot, Table, section
from omicsnet.report.charts.groups import ROW
from omicsnet.report.charts.labels import label_rows
from omicsnet.report.charts.matrix import matrix
from omicsnet.report.files import write_files
from omicsnet.report.page.html import render_page
from omicsnet.report.palette import FAINT, HIGH, INK
from omicsnet.report.sheet import Sheet, add_key
from omicsnet.wording import counted, endpoint_name, listed

# Figures show this many of the best runs, and write numbers in the cells of up to this many.
_MAX_RUNS, _MAX_NUMBERED = 48, 16
_PANELS = {
    "Held-out score": {"score": HIGH},
    "Replication": {"replication": INK},
    "Loss": {"train_loss": INK, "validation_loss": HIGH},
    "PAC": {"pac": INK},
    "Seconds": {"seconds": INK},
}


def _draw_measures(runs: pd.DataFrame, sheet: Sheet) -> None:
    sheet.columns = len(_PANELS)
    names, y = list(runs.index), np.arange(len(runs))
    for label, columns in _PANELS.items():
        if all(column in runs for column in columns):
            ax = sheet.panel(1.3, ROW * max(len(runs), 2))
            ax.hlines(y, 0, 1, transform=ax.get_yaxis_transform(), color=FAINT, linewidth=0.5)
            for column, colour in columns.items():
                ax.plot(runs[column].astype(float), y, "o", color=colour, markersize=5)
            if "score" in columns:
                ax.hlines(y, runs["score_low"], runs["score_high"], color=HIGH, linewidth=1)
            label_rows(ax, names, limit=60)
            ax.locator_params(axis="x", nbins=3)
            ax.margins(x=0.12)
            ax.set_xlabel(label)
            names = [""] * len(runs)
    if "validation_loss" in runs:
        add_key(ax, {"Training": INK, "Validation": HIGH}, title="Loss", marker="o")


def _draw_agreement(agreement: pd.DataFrame, sheet: Sheet) -> None:
    numbered = len(agreement) <= _MAX_NUMBERED
    texts = agreement.map("{:.2f}".format, na_action="ignore") if numbered else None
    cell = (0.34, 0.22) if numbered else (0.14, 0.14)
    matrix(sheet, agreement, limits=(0, 1), key="Adjusted Rand index", texts=texts, cell=cell)


def _agreement_blocks(agreement: pd.DataFrame, names: pd.Series) -> Iterator[Block]:
    if len(agreement) < 2:
        return
    title, best = "Agreement between the runs' subtypes", agreement.iloc[:_MAX_RUNS, :_MAX_RUNS]
    caption = "On the patients that both called: 1 is the same grouping, and 0 is chance."
    yield Plot("agreement", title, caption, partial(_draw_agreement, best.rename(index=names)))
    yield Table("agreement", title, agreement.reset_index(names="run"), show="file")


def _name(run: str, settings: pd.Series) -> str:
    changed = ", ".join(f"{key.rpartition('.')[2]}={value}" for key, value in settings.items())
    return f"{run}: {changed}" if changed else run


def write_sweep_page(
    table: pd.DataFrame,
    agreement: pd.DataFrame,
    path: Path,
    *,
    varied: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> None:
    """Write the page of a ranked table, with its files in a folder named like it."""
    runs = table.set_index("run")[list(varied)].astype(str)
    names = pd.Series({run: _name(run, settings) for run, settings in runs.iterrows()})
    best = table.set_axis(list(names)).head(_MAX_RUNS)
    caption = "Best first. PAC and time are for information, and play no part in the ranking."
    if "score" in table:
        caption = "Best first, with 95% intervals."
    plot = Plot("measures", "The runs side by side", caption, partial(_draw_measures, best))
    tests = [name for name in table if name.endswith("_p") and name not in varied]
    spelt = table.rename(columns={name: f"{endpoint_name(name[:-2])} p" for name in tests})
    ranking: list[Block] = [
        Items(tuple(notes)),
        Table("ranking", "Runs, best first", table, show="open", excerpt=spelt),
    ]
    sections = [
        section("ranking", "Ranking", ranking),
        section("measures", "Measures", [plot]),
        section("agreement", "Agreement", _agreement_blocks(agreement, names)),
    ]
    sections = [part for part in sections if part.blocks]
    page = render_page(
        sections,
        write_files(sections, path.with_suffix("")),
        title=f"Runs in {path.resolve().parent.name}",
        facts=[counted(len(table), "run"), f"varied: {listed(varied)}"],
        colours={},
        folder=f"{path.stem}/",
    )
    path.write_text(page, encoding="utf-8")
