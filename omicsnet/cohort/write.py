"""Write a cohort as a folder of tables."""

import tempfile
from pathlib import Path

import numpy as np

from omicsnet.cohort.data import Cohort
from omicsnet.errors import InputError


def write_cohort(cohort: Cohort, folder: str | Path) -> None:
    """Write each layer, with features in rows, and the clinical table into a new folder."""
    target = Path(folder)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} exists and is not an empty folder. Name a new one.")
    target.mkdir(parents=True, exist_ok=True)
    # The tables appear together at the end, so an interruption leaves none half written.
    with tempfile.TemporaryDirectory(dir=target, prefix=".unfinished") as scratch:
        for name, layer in cohort.layers.items():
            table = layer.values.T.rename_axis(index="feature")
            if layer.scale == "counts" and table.notna().all(axis=None):
                table = table.astype(np.int64)
            table.to_csv(Path(scratch, f"{name}.tsv"), sep="\t", na_rep="NA", float_format="%.5g")
        if not cohort.clinical.empty:
            cohort.clinical.to_csv(Path(scratch, "clinical.tsv"), sep="\t", na_rep="NA")
        for path in list(Path(scratch).iterdir()):
            path.rename(target / path.name)
