"""What was read, who was lost, and what looks wrong."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from omicsnet.report.blocks import Block, Items, Plot, Table, Text
from omicsnet.report.charts.groups import bars
from omicsnet.report.charts.labels import label_columns, label_rows
from omicsnet.report.contents import Contents
from omicsnet.report.palette import FAINT, INK
from omicsnet.report.sheet import Sheet
from omicsnet.wording import heading

_MAX_PATTERNS = 14
_MAX_WARNINGS = 12


def _draw_overlap(patterns: pd.DataFrame, sheet: Sheet) -> None:
    """A column of dots for each combination of layers, over its number of patients."""
    has = patterns.iloc[:_MAX_PATTERNS, :-1]
    ax = sheet.panel(0.42 * max(len(has), 3), 0.2 * has.shape[1], bare=True)
    x, y = np.indices(has.shape).reshape(2, -1)
    ax.scatter(x, y, s=60, c=np.where(has.to_numpy().ravel(), INK, FAINT), linewidths=0)
    label_rows(ax, [heading(name) for name in has])
    label_columns(ax, [f"{n:,}" for n in patterns.iloc[: len(has), -1]], title="Patients")


def _attrition(contents: Contents) -> pd.DataFrame:
    steps = [*contents.cohort.attrition] or [("with any layer", len(contents.cohort.patients))]
    if contents.discovery and contents.discovery.clustering:
        steps.append(("clustered", len(contents.discovery.clustering.labels)))
    elif contents.assessment:
        steps.append(("with the target", len(contents.assessment.target.patients)))
        steps.append(("tested", int(contents.assessment.score["patients"])))
    elif contents.labels is not None:
        steps.append(("with a subtype", len(contents.labels)))
    rows = pd.DataFrame(steps, columns=["step", "patients"])
    return rows.assign(lost=(rows["patients"].shift() - rows["patients"]).fillna(0).astype(int))


def input_blocks(contents: Contents) -> Iterator[Block]:
    """Yield the findings of the checks, and who has which layer."""
    cohort = contents.cohort
    if contents.checks:
        yield from (Text(found.message, "warning") for found in contents.checks[:_MAX_WARNINGS])
        rows = pd.DataFrame(
            {"topic": f.topic, "layer": f.layer, "finding": f.message, "names": ", ".join(f.names)}
            for f in contents.checks
        )
        yield Table(
            "checks", "Every finding of the checks", rows, excerpt=rows.drop(columns="names")
        )
    elif contents.checks is not None:
        yield Text("The checks of the input found nothing that looks wrong.")
    steps = _attrition(contents)
    patterns = cohort.presence.value_counts().rename("patients").reset_index(allow_duplicates=True)
    caption = "The number of patients left after each step."
    draw = partial(bars, values=steps.set_index("step")["patients"], label="Patients")
    yield Plot("patients", "Patients", caption, draw)
    caption = "The commonest combinations of layers."
    yield Plot("overlap", "Who has which layer", caption, partial(_draw_overlap, patterns))
    layers = pd.DataFrame(
        {
            "layer": name,
            "kind": layer.kind,
            "patients": len(layer.patients),
            "features": layer.values.shape[1],
            "share_missing": np.isnan(layer.values.to_numpy()).mean() if layer.values.size else 0.0,
            "scale": f"{layer.scale} ({'declared' if layer.scale_declared else 'inferred'})",
            "reading": " ".join(layer.notes),
        }
        for name, layer in cohort.layers.items()
    )
    yield Table("layers", "Layers as read", layers, show="open")
    yield Table("patients", "Patients lost at each step", steps, show="open")
    yield Table("overlap", "Combinations of layers", patterns, show="file")
    if cohort.notes:
        yield Items(cohort.notes)
