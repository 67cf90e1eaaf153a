"""Run the studies that docs/sweeps.md reports, and print its tables.

    python benchmarks/studies.py DATA OUT

DATA holds tcga_brca, tcga_acc and reference. Jobs that OUT already holds are not run again.
"""

import sys
from pathlib import Path

import pandas as pd

import omicsnet

LOSSES = ["train_loss", "validation_loss", "loss_gap", "loss_share", "pac"]


def study(data, out, cohort, name):
    options = {"experiment": name, "reference": data / "reference", "threads": 1}
    return omicsnet.compare(omicsnet.sweep(data / cohort, out=out / name, **options)).table


def show(table):
    cells = table.map(lambda value: f"{value:.3f}" if isinstance(value, float) else str(value))
    rows = [list(cells), ["---"] * cells.shape[1], *cells.to_numpy().tolist()]
    print("", *(f"| {' | '.join(row)} |" for row in rows), "", sep="\n")


def main(data, out):
    architecture = study(data, out, "tcga_brca", "architecture")
    features = study(data, out, "tcga_acc", "features").sort_values("run")
    layers = study(data, out, "tcga_brca", "layers").sort_values("run", key=pd.to_numeric)
    show(architecture[["autoencoder.widths", *LOSSES]])
    show(features[["prepare.top_features", *LOSSES]])
    pac = layers.pivot_table("pac", "layers", "autoencoder.kind", sort=False)
    show(pac[["concatenated", "pca", "none"]].reset_index())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
