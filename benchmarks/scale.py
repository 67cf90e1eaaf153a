"""Full runs on a very wide cohort and on very many patients, timed as whole processes.

Usage: python benchmarks/scale.py SHARED_FOLDER [wide] [many] [--keep FOLDER]

`wide` is 500 patients with 20,000 genes, 450,000 probes and 25,000 copy-number genes, in 2 GB of
text. `many` is 10,000 and 100,000 patients with two layers and 600 features. All are simulated.
`--keep` leaves them in a folder, for the next run.
"""

import argparse
import json
import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv
from speed import REAL_LAYERS, by_command_line, say_if_found

import omicsnet

WIDE = {"mrna": 20_000, "methylation": 450_000, "cnv": 25_000}
NARROW = {"mrna": 400, "methylation": 200}
TABS = {"delimiter": "\t", "quoting_style": "none", "quoting_header": "none"}


def write(folder, patients, features):
    """`omicsnet simulate` would take ten minutes to write these tables."""
    cohort = omicsnet.simulate_cohort(patients=patients, features=features, seed=7)
    folder.mkdir(parents=True)
    for name, layer in cohort.layers.items():
        table = layer.values.round(4)
        # Downloads have features in rows, but nobody would give 100,000 patients a column each.
        table = table.T if patients < 1000 else table
        columns = [pa.array(cells, from_pandas=True) for cells in np.asarray(table).T]
        arrow = pa.table([pa.array(table.index), *columns], ["id", *table.columns])
        csv.write_csv(arrow, folder / f"{name}.tsv", csv.WriteOptions(**TABS))
    cohort.clinical.to_csv(folder / "clinical.tsv", sep="\t")


def full_run(folder, patients, features, out):
    if not folder.exists():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(write, (folder, patients, features))
    seconds, memory = by_command_line("train", {"cohort": folder, "out": out})
    stages = json.loads((out / "summary.json").read_text())["seconds"]
    print(
        f"{folder.name}: {seconds:.1f} s, {memory:.1f} GiB;",
        *map("{} {:.1f}".format, stages, stages.values()),
    )
    say_if_found(omicsnet.read_cohort(folder, layers=["mrna"]).clinical["true_subtype"], out)
    return seconds


def wide(shared, cohorts, runs):
    ours = full_run(cohorts / "wide", 500, WIDE, runs / "wide")
    start = time.perf_counter()
    for name in WIDE:
        csv.read_csv(
            cohorts / "wide" / f"{name}.tsv", parse_options=csv.ParseOptions(delimiter="\t")
        )
    parsing = time.perf_counter() - start
    lung = {"cohort": shared / "data/lung", "layers": REAL_LAYERS, "out": runs / "lung"}
    usual, _ = by_command_line("train", lung | {"reference": shared / "data/reference"})
    print(f"pyarrow parses it in {parsing:.1f} s, and lung takes {usual:.1f} s", end=": ")
    print(f"{ours / (parsing + usual):.2f}x their sum")


def many(shared, cohorts, runs):
    few, most = (full_run(cohorts / str(n), n, NARROW, runs / str(n)) for n in (10_000, 100_000))
    print(f"ten times the patients take {most / few:.1f}x as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("parts", nargs="*", default=["wide", "many"])
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            cohorts = options.keep or Path(scratch, "cohorts")
            {"wide": wide, "many": many}[part](options.shared.resolve(), cohorts, Path(scratch))
