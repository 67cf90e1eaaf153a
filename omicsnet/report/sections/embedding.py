"""The embedding: how its networks trained, and where the patients lie in it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from omicsnet.report import layout
from omicsnet.report.blocks import Block, Plot, Table, Text, notes
from omicsnet.report.charts.points import cube, patient_map, subtype_colours
from omicsnet.report.contents import Contents
from omicsnet.report.palette import GREY, HIGH, INK, Palette
from omicsnet.report.sheet import Sheet, add_key
from omicsnet.stats.arrays import Floats
from omicsnet.training.results import Embedding
from omicsnet.training.runtime import History
from omicsnet.wording import counted, heading, listed, words

_MAX_POINTS = 3000
# A map of fewer patients than this says nothing.
_MIN_MAPPED = 10


def _draw_losses(histories: Mapping[str, History], sheet: Sheet) -> None:
    for name, history in histories.items():
        ax = sheet.panel(2.1, 1.5 if len(histories) > 1 else 2.0, title=heading(name))
        for column, colour in (("train_loss", INK), ("validation_loss", HIGH)):
            marker = "o" if len(history.losses) < 15 else ""
            ax.plot(history.losses[column], color=colour, marker=marker, markersize=3)
        ax.axvline(history.best_epoch, color=GREY, linewidth=0.6, linestyle="--")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        ax.set(xlabel="Epoch", ylabel="Loss")
    add_key(ax, {"Training": INK, "Validation": HIGH})


def _training(histories: Mapping[str, History]) -> Iterator[Block]:
    summary = pd.DataFrame(
        {
            "network": name,
            "epochs": len(history.losses),
            "kept_epoch": history.best_epoch,
            "share_of_baseline_error": history.loss_share,
            "seconds": history.seconds,
        }
        for name, history in histories.items()
    )
    caption = (
        "The validation loss is given as a share of that of predicting each feature's mean. A "
        "share near 1 means that the network learned nothing."
    )
    yield Table("networks", "Networks", summary, caption)
    losses = pd.concat({n: h.losses for n, h in histories.items()}, names=["network", "epoch"])
    yield Table("losses", "Losses by epoch", losses.reset_index(), show="file")


def _draw_axes(points: pd.DataFrame, labels: pd.Series, palette: Palette, sheet: Sheet) -> None:
    colours = subtype_colours(labels.reindex(points.index), palette)
    for first in range(0, points.shape[1], 2):
        pair = points.iloc[:, first : first + 2]
        ax = patient_map(sheet, pair.to_numpy(), colours, axes=[heading(name) for name in pair])
    add_key(ax, palette.legend(labels), marker="o")


def _draw_codes(codes: pd.DataFrame, labels: pd.Series, palette: Palette, sheet: Sheet) -> None:
    ax = cube(sheet, codes, subtype_colours(labels.reindex(codes.index), palette))
    add_key(ax, palette.legend(labels), marker="o")


def _draw_maps(
    maps: pd.DataFrame, method: str, labels: pd.Series, palette: Palette, sheet: Sheet
) -> None:
    colours = subtype_colours(labels.reindex(maps.index), palette)
    for stage, title in (("before", "Prepared features"), ("after", "Embedding")):
        points = maps[[f"{stage}_1", f"{stage}_2"]].to_numpy()
        ax = patient_map(sheet, points, colours, axes=[f"{method} 1", f"{method} 2"], title=title)
    add_key(ax, palette.legend(labels), marker="o")


def _prepared_features(embedding: Embedding, patients: pd.Index) -> Floats:
    """All layers side by side; a patient who lacks one lies at its mean."""
    blocks = []
    for name, transform in embedding.embedder.transforms.items():
        values = embedding.cohort.layers[name].analysed[list(transform.features)]
        prepared = transform.apply(values[values.index.isin(patients)])
        blocks.append((prepared - prepared.mean()).reindex(patients, fill_value=0).to_numpy())
    return np.hstack(blocks)


def _maps(
    contents: Contents, embedding: Embedding, labels: pd.Series, palette: Palette
) -> Iterator[Block]:
    settings, everyone = contents.settings, embedding.coordinates.index
    complete = everyone.intersection(embedding.cohort.complete_patients)
    eligible = complete if 2 * len(complete) >= len(everyone) else everyone
    patients = layout.sample_of(eligible, settings.report.map_patients)
    if len(patients) < _MIN_MAPPED:
        return
    spaces = _prepared_features(embedding, patients), embedding.coordinates.loc[patients].to_numpy()
    mappers: dict[str, Callable[[Sequence[Floats], int], list[Floats]]] = {"t-SNE": layout.tsne}
    if settings.report.umap:
        mappers["UMAP"] = layout.umap
    whole = ", with every layer" if len(eligible) < len(everyone) else ""
    caption = (
        f"{len(patients):,} of {counted(len(everyone), 'patient')}{whole}. "
        "Such maps exaggerate gaps, so they illustrate the subtypes and do not test them."
    )
    for method, mapper in mappers.items():
        places = np.hstack(mapper(spaces, settings.seed))
        maps = pd.DataFrame(places, patients, ["before_1", "before_2", "after_1", "after_2"])
        name, title = method.lower().replace("-", ""), f"{method} before and after embedding"
        yield Plot(name, title, caption, partial(_draw_maps, maps, method, labels, palette))
        yield Table(name, title, maps.reset_index(names="sample"), show="file")


def _pictures(contents: Contents, embedding: Embedding, palette: Palette) -> Iterator[Block]:
    labels = pd.Series(dtype=object) if contents.labels is None else contents.labels
    points = embedding.coordinates.loc[layout.sample_of(embedding.coordinates.index, _MAX_POINTS)]
    count = 4 if points.shape[1] >= 4 else 2
    names = [f"principal_axis_{i + 1}" for i in range(count)]
    axes = pd.DataFrame(layout.leading_axes(points.to_numpy(), count), points.index, names)
    caption = "Principal components of the embedding. Subtypes may also differ along later ones."
    yield Plot("embedding", "The embedding", caption, partial(_draw_axes, axes, labels, palette))
    yield Table("principal_axes", "Principal axes", axes.reset_index(names="sample"), show="file")
    if embedding.screen is not None and points.shape[1] >= 3:
        codes = points[embedding.screen.loc[points.columns, "p"].nsmallest(3).index]
        caption = "The three latent features (codes) most strongly associated with survival."
        yield Plot("codes", "Selected codes", caption, partial(_draw_codes, codes, labels, palette))
    # The maps take longer than all the other figures of a run that stops early.
    if contents.settings.stop_after is None:
        yield from _maps(contents, embedding, labels, palette)


def embedding_blocks(contents: Contents, palette: Palette) -> Iterator[Block]:
    if contents.discovery is None:
        return
    embedding = contents.discovery.embedding
    patients, dimensions = embedding.coordinates.shape
    layers = listed(words(name) for name in embedding.cohort.layers)
    yield Text(
        f"{counted(patients, 'patient')} in {counted(dimensions, 'dimension')}, from {layers}."
    )
    if embedding.failure:
        yield Text(embedding.failure, "warning")
    if embedding.histories:
        caption = "The dashed line marks the epoch whose weights were kept."
        if embedding.network_share:
            caption += " Inputs are masked only in training, which raises that loss."
        elif contents.settings.autoencoder.dropout:
            caption += " Dropout applies only in training, and raises that loss."
        yield Plot("losses", "Training", caption, partial(_draw_losses, embedding.histories))
    if dimensions and np.isfinite(embedding.coordinates.to_numpy()).all():
        yield from _pictures(contents, embedding, palette)
    if embedding.histories:
        yield from _training(embedding.histories)
    if embedding.screen is not None:
        rows = embedding.screen.sort_values("p").reset_index(names="code")
        yield Table("cox_screen", "The Cox screen", rows, "Hazard ratios per standard deviation.")
    yield from notes(embedding.notes)
