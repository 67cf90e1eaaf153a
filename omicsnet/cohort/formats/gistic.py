"""GISTIC's table of peaks. Its tables by gene and by arm are plain tables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import find_column, key
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables.sheets import Layout, Sheet
from omicsnet.errors import InputError


def recognises(sheet: Sheet) -> bool:
    """Say whether a sheet has the titles of GISTIC's peaks."""
    names = sheet.header.cells[:12]
    return key(names[0]) == "unique_name" and bool(find_column(names, ["amplitude_threshold"]))


def read(sheet: Sheet, spec: LayerSpec) -> Matrix:
    """Read the calls, with losses negative."""
    line, names = sheet.header
    first = (find_column(names, ["amplitude_threshold"]) or 0) + 1
    if first == len(names):
        raise InputError(f"{sheet.name} has no sample columns. Export it again.")
    layout = Layout(line, names, [0, 1], range(first, len(names)), spec.decimal or ".")
    (peaks, bands), values = sheet.numbers(layout)
    # Each peak is listed twice: as a call of 0, 1 or 2, and as its measured change.
    calls = [row for row, peak in enumerate(peaks) if peak and "CN values" not in peak]
    lost = np.array([peaks[row].startswith("Del") for row in calls], bool)
    features = pd.Series([f"{peaks[row][:3]} {bands[row]}" for row in calls], dtype=object)
    repeat = features.groupby(features).cumcount()
    features = features.mask(repeat > 0, features + " (" + (repeat + 1).astype(str) + ")")
    signed = np.where(lost[:, None], 0 - values[calls], values[calls])
    matrix = Matrix(
        pd.DataFrame(signed, features.tolist(), names[first:]), sheet.name, "GISTIC peaks"
    )
    note = f"Took the calls of {(~lost).sum()} gains and {lost.sum()} losses; losses are negative."
    return replace(matrix, kind="cnv", scale="calls", notes=(note,))
