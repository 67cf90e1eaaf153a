"""Which assay is enough to assign a patient."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from omicsnet.heads.metrics import FINAL, METRICS, AssayTable
from omicsnet.report.blocks import Block, Plot, Table, Text
from omicsnet.report.charts.agreement import confusion
from omicsnet.report.charts.labels import label_rows
from omicsnet.report.palette import FAINT, HIGH, Palette, other_colours
from omicsnet.report.sheet import Sheet, add_key
from omicsnet.wording import heading, words

_MAX_CONFUSIONS = 12


def _input_name(name: str) -> str:
    return " + ".join(words(layer) for layer in name.split("+"))


def _brief_names(scores: pd.DataFrame) -> dict[str, str]:
    """Names for a figure, where the input that holds every layer need not list them."""
    layers = {name: set(name.split("+")) - {"bottleneck"} for name in scores["input"]}
    every = set().union(*layers.values())
    names = {
        name: f"All {len(own)} layers" if own == every and len(own) > 2 else _input_name(name)
        for name, own in layers.items()
    }
    return names | {name: f"{names[name]}*" for name in scores.loc[~scores["held_out"], "input"]}


def _draw_scores(scores: pd.DataFrame, sheet: Sheet) -> None:
    sheet.columns = len(METRICS)
    inputs, learners = pd.Index(scores["input"].unique()), scores["learner"].unique()
    colours = other_colours(name for name in learners if name != FINAL) | {FINAL: HIGH}
    offsets = dict(zip(colours, np.linspace(-0.4, 0.4, len(colours) + 2)[1:-1], strict=True))
    y = inputs.get_indexer(scores["input"]) + scores["learner"].map(offsets).to_numpy()
    shades, brief = list(scores["learner"].map(colours)), _brief_names(scores)
    for metric in METRICS:
        ax = sheet.panel(1.1, max(1.0, len(inputs) * (0.12 + 0.06 * len(colours))))
        ax.hlines(y, scores[f"{metric}_low"], scores[f"{metric}_high"], color=shades, linewidth=0.8)
        ax.scatter(scores[metric], y, s=11, c=shades, linewidths=0, zorder=3)
        borders = np.arange(len(inputs) - 1) + 0.5
        ax.hlines(borders, 0, 1, transform=ax.get_yaxis_transform(), color=FAINT, linewidth=0.6)
        names = [brief[name] if metric == METRICS[0] else "" for name in inputs]
        label_rows(ax, names, limit=48)
        ax.locator_params(axis="x", nbins=3)
        ax.set_xlabel(heading(metric))
    add_key(ax, {heading(learner): colour for learner, colour in colours.items()}, marker="o")


def _draw_confusions(assays: AssayTable, palette: Palette, sheet: Sheet) -> None:
    sheet.columns = 4 if len(palette.names) <= 5 else 3
    brief = _brief_names(assays.scores)
    for name, counts in list(assays.confusion.items())[:_MAX_CONFUSIONS]:
        confusion(sheet, counts, palette, title=brief[name])


def _printed(scores: pd.DataFrame) -> pd.DataFrame:
    rows = scores[["input", "learner", "patients", "held_out"]].copy()
    rows["input"] = rows["input"].map(_input_name)
    for metric in METRICS:
        figures = scores[[metric, f"{metric}_low", f"{metric}_high"]].to_numpy(dtype=float)
        rows[metric] = [
            "" if np.isnan(f[0]) else "{:.2f} ({:.2f} to {:.2f})".format(*f) for f in figures
        ]
    return rows


def assay_blocks(assays: AssayTable, palette: Palette) -> Iterator[Block]:
    yield from (Text(palette.in_text(note)) for note in (*assays.notes, *assays.cautions))
    if assays.scores.empty:
        return
    caption = (
        "How well each layer predicts the subtype of the test patients, with 95% confidence "
        "intervals. Final is the calibrated combination of the classifiers, which assigns new "
        "patients. Higher is better, except for the calibration error."
    )
    if not assays.scores["held_out"].all():
        caption += " A star marks optimistic scores: the test patients helped to train the encoder."
    yield Plot(
        "assays", "Scores by input and learner", caption, partial(_draw_scores, assays.scores)
    )
    caption = "Test patients by their subtype (rows) and their predicted subtype (columns)."
    draw = partial(_draw_confusions, assays, palette)
    yield Plot("confusion", "Confusion matrices", caption, draw)
    final = assays.scores[assays.scores["learner"] == FINAL]
    excerpt = _printed(final).drop(columns="learner")
    yield Table("assays", "Accuracy from each layer", final, "With 95% CIs.", "open", excerpt)
    yield Table("learners", "Every learner", assays.scores, excerpt=_printed(assays.scores))
    yield Table("tuning", "Tuned hyperparameters", assays.choices)
    counts = {name: table.stack() for name, table in assays.confusion.items()}
    rows = pd.concat(counts, names=["input", "subtype", "predicted"]).reset_index(name="patients")
    yield Table("confusion", "Confusion matrices", rows, show="file")
