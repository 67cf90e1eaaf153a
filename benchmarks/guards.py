"""Who gets a call: a model's own patients, other tissues, and scrambled layers.

usage: guards.py DATA_FOLDER [COHORT ...]

Each share is given twice: with the patients in one file, and with each in a file of their own.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from omicsnet.cohort.read import read_cohort
from omicsnet.model.limits import MIN_COHORT
from omicsnet.model.profiles import expectations
from omicsnet.runs.configure import train_settings
from omicsnet.runs.fit import fit_subtypes

SUBTYPES = {"tcga_brca": 4, "lung": 5, "tcga_lgg": 3, "tcga_kirc": 4, "tcga_acc": 3}
GROUPINGS = ["subtype", "expression_subtype", "histology", "site", "tissue_source_site"]
FOLDS = 5
MIN_FEATURES = 100
BATCH = 10


def train(cohort, k, **more):
    return fit_subtypes(cohort, train_settings(k=k, cluster={"resamples": 50}, **more)).model


def called(model, cohort):
    """Return by patient whether they are called in one file, and alone.

    Without its limits for a file, a model treats everyone as it would alone. That is far quicker
    than a prediction for each, and one patient is predicted alone to make sure of it.
    """
    profiles = {name: replace(p, cohort_limits={}) for name, p in model.assigner.profiles.items()}
    singly = replace(model, assigner=replace(model.assigner, profiles=profiles))
    calls = {"file": model.assign(cohort), "alone": singly.assign(cohort)}
    first = model.assign(cohort.subset(cohort.patients[:1]))
    assert first["source"].iloc[0] == calls["alone"]["source"].iloc[0]
    return pd.DataFrame({way: table["subtype"].notna() for way, table in calls.items()})


def only(cohort, name):
    return cohort.select([name]).subset(cohort.layers[name].patients)


def scrambled(layer, generator):
    """Yield the layer's values with wrong names, and noise that its scale allows."""
    x = layer.values
    cells = x.to_numpy()
    low, high = np.nanmin(cells), np.nanmax(cells)
    yield "names shuffled", x.set_axis(generator.permutation(x.columns), axis=1)
    yield "names shifted", x.set_axis(np.roll(x.columns, 1), axis=1)
    for name, noise in {
        "uniform noise": generator.uniform(low, high, x.shape),
        "normal noise": generator.normal(np.nanmean(cells), np.nanstd(cells), x.shape),
        "patients shuffled": generator.permuted(cells, axis=0),
    }.items():
        noise = noise.round() if layer.scale in ("calls", "binary") else noise
        yield name, pd.DataFrame(noise.clip(low, high), x.index, x.columns)


def held_out(cohort, k):
    """Yield a layer, what was done to it and who was called, holding out each patient once."""
    generator = np.random.default_rng(0)
    patients = generator.permutation(cohort.patients)
    for fold in range(FOLDS):
        new = cohort.subset(patients[fold::FOLDS])
        model = train(cohort.subset(cohort.patients.difference(new.patients)), k)
        yield "all", "as it is", called(model, new)
        for name in (name for name in model.layers if name not in model.assigner.idle_layers):
            own, layer = only(new, name), new.layers[name]
            yield name, "as it is", called(model, own)
            if len(model.profiles()[name].features) >= MIN_FEATURES:
                for change, values in scrambled(layer, generator):
                    changed = replace(own, layers={name: replace(layer, values=values)})
                    yield name, change, called(model, changed)


def real_files(cohort, k):
    """Yield each kind of real file and whether it lost calls, training on the other half."""
    patients = np.random.default_rng(0).permutation(cohort.patients)
    model, new = train(cohort.subset(patients[::2]), k), cohort.subset(patients[1::2])
    groupings = {
        "one called subtype": model.assign(new)["subtype"],
        f"batch of {BATCH}": pd.Series(np.arange(len(new.patients)) // BATCH, patients[1::2]),
    }
    for column in new.clinical.columns.intersection(GROUPINGS):
        groupings[f"one {column}"] = new.clinical[column].reindex(new.patients)
    for kind, groups in groupings.items():
        for members in groups.groupby(groups).groups.values():
            if len(members) >= MIN_COHORT:
                calls = called(model, new.subset(members))
                yield kind, bool((calls["alone"] & ~calls["file"]).any())


def other_tissues(model, folder):
    other = read_cohort(folder, expected=expectations(model.profiles()))
    return pd.concat(
        {"all": called(model, other).mean(), "mirna": called(model, only(other, "mirna")).mean()}
    )


def another_platform(data, brca):
    """A model of the genes that `tcga_brca` shares with METABRIC, whose values are z-scores."""
    metabric = read_cohort(data / "metabric", layers=["mrna"])
    with tempfile.TemporaryDirectory() as folder:
        genes = Path(folder) / "genes.txt"
        genes.write_text("\n".join(metabric.layers["mrna"].values.columns))
        model = train(brca.select(["mrna"]), SUBTYPES["tcga_brca"], features=str(genes))
    return called(model, metabric).mean()


def show(title, table):
    print(f"{title}\n{table.round(3).to_string()}\n", flush=True)


def main(data, *names):
    data, names = Path(data), names or list(SUBTYPES)
    for name in names:
        cohort, k = read_cohort(data / name), SUBTYPES[name]
        parts = [calls.assign(layer=layer, given=how) for layer, how, calls in held_out(cohort, k)]
        shares = pd.concat(parts).groupby(["layer", "given"], sort=False).mean()
        show(f"{name}: held-out patients called", shares)
        files = pd.DataFrame(real_files(cohort, k), columns=["kind", "withheld"]).groupby("kind")
        show(f"{name}: real files", files["withheld"].agg(files="size", withheld="sum"))
        model = train(cohort, k)
        others = {other: other_tissues(model, data / other) for other in names if other != name}
        show(f"{name}: other tissues called", pd.DataFrame(others).T)
        if name == "tcga_brca":
            show(f"{name}: METABRIC called", another_platform(data, cohort))


if __name__ == "__main__":
    main(*sys.argv[1:])
