"""Held-out predictions against what was observed, for each kind of target."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from omicsnet.evaluate.sentences import in_years
from omicsnet.evaluate.target_results import Assessment
from omicsnet.heads.outputs import RISK_GROUPS
from omicsnet.report.blocks import Block, Plot, Table
from omicsnet.report.charts.agreement import confusion, roc, unit_square
from omicsnet.report.charts.groups import note_above
from omicsnet.report.charts.points import scatter
from omicsnet.report.charts.survival import kaplan_meier
from omicsnet.report.palette import GREY, HIGH, INK, LOW, Palette, other_colours
from omicsnet.report.sheet import Sheet, add_key
from omicsnet.stats.survival import DAYS_IN_YEAR
from omicsnet.wording import heading

_GROUPS = Palette(
    {name: name.capitalize() for name in RISK_GROUPS},
    dict(zip(RISK_GROUPS, (LOW, GREY, HIGH), strict=True)),
)
_MAX_SCATTERS = 12


def fit_blocks(found: Assessment, palette: Palette) -> Iterator[Block]:
    """Yield the figures and tables of the target's kind."""
    if found.target.kind == "classes":
        return _classes(found, palette)
    return _risk(found) if found.target.kind == "risk" else _numbers(found)


def _draw_roc(found: Assessment, palette: Palette, sheet: Sheet) -> None:
    areas = found.tables["classes"].set_index("subtype")["auc"]
    key = {
        f"{palette.names[name]} ({areas[name]:.2f})": palette.colours[name]
        for name in palette.among(found.curves)
    }
    add_key(roc(sheet, found.curves, palette), key, title="Class (AUC)")


def _draw_confidence(bins: pd.DataFrame, sheet: Sheet) -> None:
    ax = unit_square(sheet, "Confidence", "Share correct")
    areas = 8 + 120 * bins["patients"] / bins["patients"].max()
    ax.scatter(bins["confidence"], bins["right"], areas, INK, linewidths=0, clip_on=False)


def _classes(found: Assessment, palette: Palette) -> Iterator[Block]:
    tables, counts = found.tables, found.tables["confusion"]
    caption = "Patients by their true class (rows) and their predicted class (columns)."
    draw = partial(confusion, counts=counts, palette=palette, least=1.6)
    yield Plot("confusion", "Confusion matrix", caption, draw)
    caption = "Each class against the rest."
    yield Plot("roc", "ROC curves", caption, partial(_draw_roc, found, palette))
    caption = (
        "Predictions are binned by confidence, and larger dots hold more patients. A calibrated "
        "model lies on the diagonal."
    )
    bins = tables["calibration"]
    yield Plot("calibration", "Calibration", caption, partial(_draw_confidence, bins))
    yield Table("metrics", "Overall", tables["metrics"], show="open")
    yield Table("classes", "By class", tables["classes"], show="open")
    rows = counts.stack().rename_axis(["subtype", "predicted"]).reset_index(name="patients")
    yield Table("confusion", "Confusion matrix", rows, show="file")
    yield Table("calibration", "Calibration", bins, show="file")
    yield _curves("roc", "ROC curves", found, ["subtype", "point"])


def _curves(name: str, title: str, found: Assessment, keys: list[str]) -> Table:
    return Table(name, title, pd.concat(found.curves, names=keys).reset_index(), show="file")


def _draw_over_time(metrics: pd.DataFrame, sheet: Sheet) -> None:
    years = metrics["day"] / DAYS_IN_YEAR
    ax = sheet.panel(1.9, 1.6)
    ax.axhline(0.5, color=GREY, linewidth=0.6, linestyle="--")
    ax.plot(years, metrics["auc"], "o-", color=HIGH, clip_on=False)
    ax.set(xlim=(0, None), ylim=(min(0.4, metrics["auc"].min()), 1), xlabel="Years", ylabel="AUC")
    ax = sheet.panel(1.9, 1.6)
    ax.plot(years, metrics["brier_no_model"], "o-", color=GREY)
    ax.plot(years, metrics["brier"], "o-", color=HIGH)
    ax.set(xlim=(0, None), ylim=(0, None), xlabel="Years", ylabel="Brier score")
    add_key(ax, {"The model": HIGH, "Kaplan-Meier": GREY}, marker="o")


def _draw_calibration(groups: pd.DataFrame, sheet: Sheet) -> None:
    ax = unit_square(sheet, "Predicted survival", "Observed survival")
    days = groups["day"].map(in_years)
    colours = other_colours(days.unique())
    for day, own in groups.groupby(days):
        ax.vlines(own["expected"], own["low"], own["high"], color=colours[day], linewidth=0.7)
        ax.plot(own["expected"], own["observed"], "o-", color=colours[day], clip_on=False)
    add_key(ax, colours, title="After", marker="o")


def _by_year(rows: pd.DataFrame) -> pd.DataFrame:
    years = (rows["day"].astype(float) / DAYS_IN_YEAR).round(2)
    return rows.assign(day=years).rename(columns={"day": "years"})


def _risk(found: Assessment) -> Iterator[Block]:
    metrics, groups = found.tables["metrics"], found.tables["calibration"]
    title = heading(found.target.title)
    caption = (
        "Patients are grouped at the tertiles of the training patients' risk scores. Bands are "
        "95% confidence intervals."
    )
    draw = partial(kaplan_meier, curves=found.curves, palette=_GROUPS, title=title, note="")
    yield Plot("risk_groups", "Risk groups", caption, draw)
    if len(groups):
        caption = (
            "Each risk group's mean predicted survival, against its Kaplan-Meier estimate with "
            "the 95% confidence interval. A calibrated model lies on the diagonal."
        )
        yield Plot("calibration", "Calibration", caption, partial(_draw_calibration, groups))
    if metrics["auc"].notna().any():
        caption = (
            "The AUC compares patients who had an event by each time with those who had not. A "
            "lower Brier score is better; the grey baseline predicts the cohort's Kaplan-Meier "
            "curve for everyone. Both are weighted for censoring."
        )
        draw_time = partial(_draw_over_time, metrics)
        yield Plot("over_time", "AUC and Brier score over time", caption, draw_time)
    yield Table("metrics", "AUC and Brier score over time", metrics, excerpt=_by_year(metrics))
    yield Table("calibration", "Calibration", groups, excerpt=_by_year(groups))
    yield _curves("risk_groups", "Risk groups", found, ["risk_group", "time"])


def _draw_numbers(found: Assessment, sheet: Sheet) -> None:
    sheet.columns = 4
    for row in found.tables["metrics"].head(_MAX_SCATTERS).itertuples():
        pair = found.held_out[row.outcome], found.target.values[row.outcome]
        points = pd.concat(pair, axis=1).dropna().to_numpy()
        ax = sheet.panel(1.5, 1.5)
        middle = points[:, 1].mean()
        ax.axline((middle, middle), slope=1, color=GREY, linewidth=0.6, linestyle="--")
        scatter(ax, points, [INK] * len(points), area=min(10, 2000 / len(points) + 1))
        ax.set(xlabel="Predicted", ylabel="Observed")
        ax.locator_params(nbins=4)
        note_above(ax, row.outcome, f"r = {row.correlation:.2f} ({row.low:.2f} to {row.high:.2f})")


def _numbers(found: Assessment) -> Iterator[Block]:
    metrics, caption = found.tables["metrics"], "The dashed line marks perfect prediction."
    if len(metrics) > _MAX_SCATTERS:
        caption += f" The first {_MAX_SCATTERS} are drawn; the table has all."
    yield Plot("predicted", "Predicted against observed", caption, partial(_draw_numbers, found))
    caption = "Pearson's correlation is averaged over the folds. The other scores pool the folds."
    yield Table("metrics", "By measurement", metrics, caption, "open")
