"""The page of a run with a target: the scores, and what the model rests on."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from omicsnet.cohort.references import References
from omicsnet.describe.genes import first_genes
from omicsnet.describe.results import with_gene
from omicsnet.evaluate.target_results import MODEL, Assessment, Explanation
from omicsnet.model.head import CLINICAL, LAYER, OMICS, PANEL, PLAIN
from omicsnet.report.blocks import Block, Plot, Section, Table, Text, notes, section
from omicsnet.report.charts.groups import ROW, intervals, rectangles
from omicsnet.report.charts.labels import beside, label_rows
from omicsnet.report.contents import Contents
from omicsnet.report.palette import GREY, HIGH, INK, LOW, Palette
from omicsnet.report.sections.inputs import input_blocks
from omicsnet.report.sections.target_fit import fit_blocks
from omicsnet.report.sections.target_methods import target_method_blocks
from omicsnet.report.sections.verdict import verdict_blocks
from omicsnet.report.sheet import Sheet, short
from omicsnet.wording import counted, endpoint_name, heading, words

_MODELS = {
    MODEL: "The model",
    CLINICAL: "Covariates alone",
    OMICS: "Omics alone, ridge",
    PLAIN: "Plain ridge",
}
_MAX_OUTPUTS, _MAX_FEATURES = 9, 15


def target_sections(contents: Contents, found: Assessment, palette: Palette) -> Iterator[Section]:
    """Yield the whole page."""
    yield section("verdict", "Verdict", verdict_blocks(contents, palette))
    yield section("scores", "Against simpler models", _score_blocks(found))
    yield section("predictions", "Held-out predictions", fit_blocks(found, palette))
    if found.explanation:
        explanation = _with_genes(found.explanation, contents)
        yield section("drivers", "What drives the model", _drivers(found, explanation, palette))
        tolerance = contents.settings.panel.tolerance
        yield section("panel", "The smallest panel", _panel(found, explanation, tolerance))
    yield section("inputs", "Input checks", [*input_blocks(contents), *notes(found.notes)])
    yield section("methods", "Methods", target_method_blocks(contents, found))


def _with_genes(explanation: Explanation, contents: Contents) -> Explanation:
    place = contents.settings.reference
    references = References(None if place is None else Path(place))

    def added(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.assign(gene="")
        for name, layer in contents.cohort.layers.items():
            if (own := rows["layer"] == name).any():
                features = pd.Index(rows.loc[own, "feature"])
                rows.loc[own, "gene"] = first_genes(layer, features, references).to_numpy()
        return rows

    features, panel = added(explanation.features), added(explanation.panel)
    return replace(explanation, features=features, panel=panel)


def _named(scores: pd.DataFrame) -> pd.DataFrame:
    def name(model: str) -> str:
        if model.startswith(PANEL):
            return counted(int(model.removeprefix(PANEL)), "feature")
        return _MODELS.get(model) or f"{heading(model.removeprefix(LAYER))} alone, ridge"

    return scores.rename(index=name)


def _draw_scores(scores: pd.DataFrame, metric: str, sheet: Sheet) -> None:
    colours, height = [HIGH] + [INK] * (len(scores) - 1), ROW * max(len(scores), 2)
    ax = sheet.panel(2.0, height)
    intervals(ax, scores[["score", "low", "high"]], colours)
    for row, score in enumerate(scores["score"]):
        beside(ax, row, f"{score:.3f}", right=True)
    ax.set_xlabel(heading(metric))
    gains = scores[["gain", "gain_low", "gain_high"]].set_axis([""] * len(scores))
    gains.iloc[0] = np.nan
    ax = sheet.panel(1.6, height)
    intervals(ax, gains, colours)
    ax.axvline(0, color=GREY, linewidth=0.6, linestyle="--")
    ax.locator_params(axis="x", nbins=4)
    ax.set_xlabel("The model's gain")


def _score_blocks(found: Assessment) -> Iterator[Block]:
    scores = _named(found.scores[~found.scores.index.str.startswith(PANEL)])
    caption = (
        "With 95% confidence intervals. The gain is the model's score minus the simpler model's, "
        "in the same patients. It counts as clear where its interval lies above zero."
    )
    if found.covariates:
        caption += " The plain model and the single layers have the covariates too."
    title = f"Held-out {found.metric}"
    yield Plot("scores", title, caption, partial(_draw_scores, scores, found.metric))
    yield Table("scores", title, scores.reset_index(names="model"))
    yield Table("folds", "By fold", found.by_fold)


def _draw_features(features: pd.DataFrame, unit: str, sheet: Sheet) -> None:
    several = features["layer"].nunique() > 1
    for output, own in list(features.groupby("output", sort=False))[:_MAX_OUTPUTS]:
        own = own.head(_MAX_FEATURES)
        ax = sheet.panel(1.2, 0.16 * max(len(own), 3), title=short(output, 28))
        y, effects = np.arange(len(own), dtype=float), own["effect"].to_numpy()
        rectangles(
            ax, 0 * y, effects, y - 0.36, y + 0.36, [HIGH if e > 0 else LOW for e in effects]
        )
        tags = [f" ({words(layer)})" if several else "" for layer in own["layer"]]
        names = map(with_gene, own["feature"], own["gene"])
        label_rows(ax, [short(name, 24) + tag for name, tag in zip(names, tags, strict=True)])
        for row, share in enumerate(own["folds_agreeing"]):
            beside(ax, row, f"{share:.0%}", right=True, size=7)
        reach = 1.05 * np.abs(effects).max() or 1
        tick = float(f"{0.7 * reach:.1g}")
        ax.set_xticks([-tick, 0, tick], [f"{-tick:g}", "0", f"{tick:g}"])
        ax.set(xlim=(-reach, reach), xlabel=unit)


def _drivers(found: Assessment, explanation: Explanation, palette: Palette) -> Iterator[Block]:
    if not found.beats_chance:
        yield Text("The omics do not clearly beat chance, so these may well be noise.", "warning")
    features = shown = explanation.features.replace({"output": palette.names})
    if found.target.kind == "risk":
        shown = features.assign(output=endpoint_name(found.target.names[0]))
    unit = {"classes": "Log odds", "risk": "Log hazard ratio", "numbers": "SDs"}[found.target.kind]
    folds = "the folds" if "folds" in found.scheme else "the inner folds"
    caption = (
        "The effect of raising a feature by one standard deviation, in a linear approximation of "
        "the model. Correlated features divide an effect between them. On the right is the share "
        f"of {folds} in which the feature is also in the top "
        f"{features['output'].value_counts().max()}, with the same sign. Folds have most patients "
        "in common, so an irrelevant feature can recur too."
    )
    draw = partial(_draw_features, shown, f"{unit} per SD")
    yield Plot("features", "The leading features", caption, draw)
    yield Table("features", "The leading features", features, excerpt=shown)
    rows = explanation.layer_weights.rename_axis("layer").reset_index(name="share")
    caption = (
        "A layer with a larger share is penalised less in the ridge model, and so counts more. "
        "Codes are the encoder's latent features."
    )
    yield Table("layer_weights", "The layers' weights", rows, caption, "open")
    rows = explanation.learner_weights.rename_axis("learner").reset_index(name="weight")
    yield Table("learner_weights", "The learners' weights in the stack", rows)


def _panel(found: Assessment, explanation: Explanation, tolerance: float) -> Iterator[Block]:
    panel, names = explanation.panel, found.scores.index
    scores = _named(found.scores[(names == MODEL) | names.str.startswith(PANEL)])
    beside_them = ", with the covariates," if found.covariates else ""
    within = f"within {tolerance:g} of the model's held-out {found.metric}"
    size = counted(len(panel), "feature")
    features = ", ".join(map(with_gene, panel["feature"], panel["gene"]))
    if explanation.suffices:
        yield Text(f"A ridge model of {size}{beside_them} comes {within}: {features}.")
    else:
        yield Text(f"No panel that was tried comes {within}. The best has {size}: {features}.")
    title = "Score by the size of the panel"
    caption = (
        "Features were selected anew in each fold. The size was chosen by these scores, so the "
        "chosen panel's score is slightly optimistic."
    )
    yield Plot("panel_sizes", title, caption, partial(_draw_scores, scores, found.metric))
    yield Table("panel_sizes", title, scores.reset_index(names="model"))
    yield Table("panel", "The panel", panel, "Chosen on all the training patients.")
