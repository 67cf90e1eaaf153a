"""Kaplan-Meier curves and forest plots."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import blended_transform_factory

from omicsnet.report.charts.groups import ROW, intervals, note_above
from omicsnet.report.charts.labels import beside
from omicsnet.report.palette import GREY, Palette
from omicsnet.report.sheet import LINE, Sheet, inches_from, short
from omicsnet.stats.survival import DAYS_IN_YEAR, number_at_risk
from omicsnet.wording import number, p_text

# A curve keeps at most this many steps and marks, which is finer than it can be printed.
_MAX_STEPS, _MAX_MARKS = 600, 150
# With more curves than this, their confidence bands would hide one another.
_MAX_BANDS = 3


def _thinned(curve: pd.DataFrame, limit: int) -> pd.DataFrame:
    if len(curve) <= limit:
        return curve
    steps = np.ceil(curve.index * limit / curve.index.max())
    return curve[~steps.duplicated(keep="last")]


def kaplan_meier(
    sheet: Sheet, curves: Mapping[str, pd.DataFrame], palette: Palette, *, title: str, note: str
) -> Axes:
    """Curves with their censoring marks, over the numbers at risk, which double as the key."""
    subtypes = palette.among(curves)
    longest = max((float(curve.index.max()) for curve in curves.values()), default=0) or 1
    years = longest / DAYS_IN_YEAR
    ticks = np.array(MaxNLocator(6, steps=[1, 2, 3, 5, 10]).tick_values(0, years))
    # A cut-off at 1,825 days is meant as five years, and gets that tick.
    ticks = ticks[ticks <= 1.002 * years]
    days = (ticks * DAYS_IN_YEAR).clip(max=longest)
    ax = sheet.panel(3.1, 2.2)
    below = blended_transform_factory(ax.transData, inches_from(ax, 0, 0))
    corner = inches_from(ax, 0, 0)
    ax.text(-0.25, -0.48, "At risk", transform=corner, ha="right", weight="bold")
    for row, subtype in enumerate(subtypes):
        curve, colour = curves[subtype], palette.colours[subtype]
        steps = _thinned(curve, _MAX_STEPS)
        marks = _thinned(curve[curve["censored"] > 0], _MAX_MARKS)
        time, censored = steps.index / DAYS_IN_YEAR, marks.index / DAYS_IN_YEAR
        ax.step(time, steps["survival"], where="post", color=colour)
        ax.plot(censored, marks["survival"], "|", color=colour, mew=0.5, ms=3.5)
        if len(subtypes) <= _MAX_BANDS:
            band = steps["lower"], steps["upper"]
            ax.fill_between(time, *band, step="post", color=colour, alpha=0.12, linewidth=0)
        y = -0.48 - LINE * (row + 1)
        ax.text(-0.38, y, short(palette.names[subtype], 24), transform=corner, ha="right")
        ax.plot([-0.29], [y + 0.04], "s", color=colour, ms=6, transform=corner, clip_on=False)
        for tick, count in zip(ticks, number_at_risk(curve, days), strict=True):
            ax.text(tick, y, str(count), transform=below, ha="center")
    ax.set(xticks=ticks, xlim=(0, 1.02 * years), xlabel="Years")
    ax.set(yticks=np.linspace(0, 1, 5), ylim=(0, 1.02), ylabel="Survival probability")
    note_above(ax, title, note)
    return ax


def ratio_text(ratio: float, lower: float, upper: float) -> str:
    """Word a hazard ratio and its interval for a figure."""
    if not np.isfinite(ratio):
        return "not estimable"
    return f"{ratio:.2f} ({lower:.2f} to {number(upper) if upper >= 100 else f'{upper:.2f}'})"


def _log_ratios(terms: pd.DataFrame) -> pd.DataFrame:
    return np.log2(terms[["hazard_ratio", "lower", "upper"]].astype(float).clip(2.0**-7, 2.0**7))


def forest(
    sheet: Sheet, terms: pd.DataFrame, colours: Sequence[str], *, title: str, scale: pd.DataFrame
) -> None:
    """Rows of hazard_ratio, lower, upper and p, on a log axis that holds the rows of `scale`."""
    ax = sheet.panel(2.0, ROW * max(len(terms), 2), title=title)
    intervals(ax, _log_ratios(terms), colours)
    for row, term in enumerate(terms.itertuples()):
        test = f", {p_text(term.p)}" if np.isfinite(term.hazard_ratio) else ""
        beside(ax, row, ratio_text(term.hazard_ratio, term.lower, term.upper) + test, right=True)
    ax.axvline(0, color=GREY, linewidth=0.6, linestyle="--")
    logs = _log_ratios(scale)
    low = max(np.floor(np.fmin(logs.min().min(), -1)), -6)
    high = min(np.ceil(np.fmax(logs.max().max(), 1)), 6)
    step = np.ceil((high - low) / 5)
    ticks = np.arange(np.ceil(low / step) * step, high + 1, step)
    ax.set_xticks(ticks, [f"{2**tick:g}" if tick > -3 else f"1/{2**-tick:g}" for tick in ticks])
    ax.set(xlim=(low, high), xlabel="Hazard ratio (95% CI)")
