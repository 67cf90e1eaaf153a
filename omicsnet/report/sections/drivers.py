"""The few features that carry the subtypes: those of boosted trees, and the smallest panel."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from omicsnet.describe.results import Booster, Drivers, Panel
from omicsnet.report.blocks import Block, Plot, Table, Text
from omicsnet.report.charts.agreement import roc
from omicsnet.report.charts.groups import note_above
from omicsnet.report.charts.labels import add_scale, label_columns
from omicsnet.report.charts.points import swarm
from omicsnet.report.layout import sample_of
from omicsnet.report.palette import GREY, HIGH, INK, Palette
from omicsnet.report.sheet import Sheet, add_key
from omicsnet.wording import heading, words

_MAX_FEATURES, _MAX_PATIENTS = 12, 600


def _draw_roc(boosters: Mapping[str, Booster], palette: Palette, sheet: Sheet) -> None:
    for name, booster in boosters.items():
        ax = roc(sheet, booster.roc, palette)
        note_above(ax, name, f"AUC {booster.auc:.2f} (SD {booster.auc_sd:.2f})")
    add_key(ax, palette.legend(booster.roc))


def _draw_shap(by_booster: Mapping[str, pd.DataFrame], drivers: Drivers, sheet: Sheet) -> None:
    values = drivers.values.rename(columns=drivers.names)
    panels = [
        swarm(sheet, shap.rename(columns=drivers.names), values, title=name)
        for name, shap in by_booster.items()
    ]
    add_scale(panels[-1], "coolwarm", ("low", "high"), "Feature value")


def _shap(drivers: Drivers, palette: Palette) -> Iterator[Block]:
    layer, title = drivers.layer, heading(drivers.layer)
    long: dict[tuple[str, str], pd.Series] = {}
    for subtype, shown in palette.names.items():
        by_booster = {
            name: shap.loc[sample_of(shap.index, _MAX_PATIENTS)].iloc[:, :_MAX_FEATURES]
            for name, booster in drivers.boosters.items()
            if (shap := booster.shap.get(subtype)) is not None and shap.size
        }
        if by_booster:
            long |= {(name, subtype): shap.stack() for name, shap in by_booster.items()}
            caption = "Each point is a held-out patient; to the right favours the subtype."
            draw = partial(_draw_shap, by_booster, drivers)
            yield Plot(
                f"shap_{layer}_{subtype}", f"{title}: SHAP summary of {shown}", caption, draw
            )
    if long:
        rows = pd.concat(long, names=["booster", "subtype", "sample", "feature"])
        yield Table(
            f"shap_{layer}", f"{title}: SHAP values", rows.reset_index(name="shap"), show="file"
        )


def _layer(drivers: Drivers, palette: Palette) -> Iterator[Block]:
    layer, boosters, title = drivers.layer, drivers.boosters, heading(drivers.layer)
    caption = "Held-out patients, each subtype against the rest."
    draw = partial(_draw_roc, boosters, palette)
    yield Plot(f"roc_{layer}", f"{title}: ROC curves", caption, draw)
    yield from _shap(drivers, palette)
    rows = drivers.follow_up.reset_index(names="feature")
    excerpt = rows.assign(feature=rows["feature"].map(drivers.names))
    yield Table(f"drivers_{layer}", f"{title}: the top features", rows, "", "open", excerpt)
    rows = pd.DataFrame({name: b.importance for name, b in boosters.items()}).reset_index(
        names="feature"
    )
    yield Table(f"importance_{layer}", f"{title}: mean absolute SHAP values", rows, show="file")
    curves = {(n, s): curve for n, b in boosters.items() for s, curve in b.roc.items()}
    rows = pd.concat(curves, names=["booster", "subtype", "point"]).reset_index()
    yield Table(f"roc_{layer}", f"{title}: ROC curves", rows, show="file")


def driver_blocks(by_layer: Mapping[str, Drivers], palette: Palette) -> Iterator[Block]:
    """Yield each layer's ROC curves and SHAP values."""
    if not by_layer:
        return
    yield Text(
        "Held-out patients chose no feature and grew no tree, but they may have helped to define "
        "the subtypes and, with drivers.layers=auto, to choose the layer. So these figures show "
        "what carries the subtypes, and do not confirm them."
    )
    for drivers in by_layer.values():
        yield from _layer(drivers, palette)
    rows = pd.DataFrame(
        {"layer": layer, "booster": name, "auc": booster.auc, "auc_sd": booster.auc_sd}
        for layer, drivers in by_layer.items()
        for name, booster in drivers.boosters.items()
    )
    yield Table("boosters", "Held-out AUC of the boosted trees", rows)


def _draw_panels(panels: Mapping[str, Panel], sheet: Sheet) -> None:
    for layer, panel in panels.items():
        scores = panel.accuracy
        ax = sheet.panel(1.8, 1.5, title=heading(layer))
        x = pd.RangeIndex(len(scores))
        ax.errorbar(
            x, scores["accuracy"], scores["accuracy_sd"], fmt="o-", color=INK, elinewidth=0.7
        )
        ax.axhline(panel.chance, color=GREY, linewidth=0.6, linestyle="--")
        chosen = scores.index == len(panel.features)
        ax.plot(x[chosen], scores["accuracy"][chosen], "o", color=HIGH, markersize=7.5, zorder=3)
        label_columns(ax, list(scores.index), title="Features")
        ax.set_ylabel("Held-out accuracy")


def panel_blocks(panels: Mapping[str, Panel]) -> Iterator[Block]:
    """Yield each layer's panel, and the accuracy by size."""
    if not panels:
        return
    yield Text("The smallest panel", "heading")
    title = "Accuracy by the size of the panel"
    caption = (
        "Features are chosen inside each fold, and bars are standard deviations over the folds. "
        "Red is the size that these same scores chose, so its own is a little optimistic. The "
        "dashed line is the accuracy of naming the largest subtype."
    )
    yield Plot("panels", title, caption, partial(_draw_panels, panels))
    for layer, panel in panels.items():
        yield Text(f"The {words(layer)} panel: {', '.join(panel.features)}.")
    rows = pd.concat({n: p.accuracy for n, p in panels.items()}, names=["layer", "features"])
    yield Table("panel_sizes", title, rows.reset_index())
    chosen = [(layer, feature) for layer, p in panels.items() for feature in p.features]
    yield Table(
        "panels", "The panels", pd.DataFrame(chosen, columns=["layer", "feature"]), show="file"
    )
