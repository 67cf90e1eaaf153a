"""Calls on another platform: simulated ones, lung on an array, and PAM50 by RNA-seq.

Usage: python benchmarks/other_platform.py DATA_FOLDER [simulated] [lung] [breast] [risk]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import omicsnet
from omicsnet.cohort.read import read_cohort
from omicsnet.settings.predict import PredictSettings

OTHER = PredictSettings(platform="other")
QUICK = {"stop_after": "classify"}


def distorted(values, rng, share):
    """Some genes, each with an offset, a slope and noise, and a power for each sample."""
    values = values.loc[:, rng.random(values.shape[1]) < share]
    values, genes = values.fillna(values.mean()), values.shape[1]
    values = (values - values.mean()) * rng.lognormal(0, 0.3, genes) + values.mean()
    values += rng.normal(0, 1, genes) + rng.normal(0, 0.3 * values.std().median(), values.shape)
    return (values - values.min(axis=None) + 1) ** rng.uniform(0.7, 1.4, (len(values), 1)) / 3


def as_read(table, model):
    return read_cohort({"mrna": table}, expected=model.expected(OTHER))


def singly(model, cohort):
    return pd.concat(model.predict(cohort.subset([one]), OTHER) for one in cohort.patients)


def sources(data):
    cohort = omicsnet.simulate_cohort(patients=600, subtypes=4, seed=11)
    yield "simulated", cohort.select(["mrna"]), 4
    for name, k in (("lung", 5), ("tcga_lgg", 3), ("tcga_kirc", 4)):
        yield name, omicsnet.read_cohort(data / name, layers=["mrna"]), k


def simulated(data):
    """Half of a cohort trains. A call stands if it is that on the training platform."""
    rng = np.random.default_rng(1)
    for name, cohort, k in sources(data):
        patients, rows = rng.permutation(cohort.patients), []
        model = omicsnet.fit_subtypes(cohort.subset(patients[::2]), k=k, **QUICK).model
        native = model.predict(cohort.subset(patients[1::2]))["subtype"].dropna()
        for share in (0.2, 0.5, 0.8):
            for skew in (1, 0.2, 0):
                kept = native[
                    (native == rng.choice(model.subtypes)) | (rng.random(len(native)) < skew)
                ]
                table = distorted(cohort.analysed["mrna"].loc[kept.index], rng, share)
                new = as_read(table, model)
                for way in ("cohort", "single"):
                    calls = model.predict(new, OTHER) if way == "cohort" else singly(model, new)
                    stands = (calls["subtype"] == kept[calls.index]).where(calls["subtype"].notna())
                    rows.append(calls.assign(way=way, stands=stands, called=stands.notna()))
        columns = ["called", "stands", "confidence", "expected_accuracy"]
        table = pd.concat(rows).astype(dict.fromkeys(columns, float)).groupby("way")[columns].mean()
        print(name, table.round(3), sep="\n", flush=True)


def lung(data):
    cohort, array = (omicsnet.read_cohort(data / name) for name in ("lung", "lung_gse50081"))
    model = omicsnet.fit_subtypes(cohort, labels="histology", stop_after="verdict").model
    for way, calls in {
        "cohort": model.predict(array, OTHER),
        "single": singly(model, array),
    }.items():
        print(f"histology, {way}: {(calls['subtype'] == 'LUAD').sum()} of {len(calls)} LUAD")
    model = omicsnet.fit_subtypes(cohort, k=5, **QUICK).model
    same = model.predict(array, OTHER)["subtype"] == singly(model, array)["subtype"]
    print(f"five subtypes: single and cohort calls agree in {same.mean():.0%}", flush=True)


def breast(data):
    cohort, new = (omicsnet.read_cohort(data / n) for n in ("tcga_brca", "benchmarks/brca_rnaseq"))
    cohort = cohort.subset(cohort.patients.difference(new.patients.str[:12]))
    model = omicsnet.fit_subtypes(cohort, labels="subtype", stop_after="verdict").model
    calls = model.predict(new, OTHER)
    right = calls["subtype"] == new.clinical["subtype"][calls.index]
    print(f"PAM50 from {len(cohort.patients)} patients: {right.sum()} of {len(right)}", flush=True)


def risk(data):
    cohort, rng = omicsnet.read_cohort(data / "lung", layers=["mrna"]), np.random.default_rng(1)
    patients = rng.permutation(cohort.patients)
    model = omicsnet.fit_subtypes(
        cohort.subset(patients[::2]), outcome="os", stop_after="verdict"
    ).model
    native = model.predict(cohort.subset(patients[1::2]))["risk"].dropna()
    for share in (0.2, 0.5, 0.8):
        new = as_read(distorted(cohort.analysed["mrna"].loc[native.index], rng, share), model)
        for way, calls in {
            "cohort": model.predict(new, OTHER),
            "single": singly(model, new),
        }.items():
            seen, expected = (
                calls["risk"].astype(float).corr(native),
                calls["expected_accuracy"].mean(),
            )
            print(f"risk, {share:.0%} of genes, {way}: r = {seen:.2f}, expected {expected:.2f}")


def main(data, *parts):
    warnings.simplefilter("ignore", UserWarning)
    for part in (simulated, lung, breast, risk):
        if not parts or part.__name__ in parts:
            part(Path(data))


if __name__ == "__main__":
    main(*sys.argv[1:])
