"""Models of labels, survival and numbers on the published splits; their error rate and speed.

usage: targets.py DATA_FOLDER survival|labels|numbers|shuffled|speed|growth

Scores are computed here, from held_out.tsv's columns. Cohorts without published folds get those of
the plain baseline.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from lifelines.utils import concordance_index
from sklearn.metrics import balanced_accuracy_score

import omicsnet

CANCERS = ("blca", "brca", "gbmlgg", "hnsc", "kirp", "luad", "stad")
PORPOISE = [f"benchmarks/porpoise_{name}" for name in CANCERS]
LABELS = {
    "benchmarks/diablo_brca": "subtype",
    "tcga_brca": "subtype",
    "tcga_kirc": "subtype",
    "metabric": "subtype",
    "lung": "expression_subtype",
}
SHUFFLES = 40


def read(folder):
    cohort = omicsnet.read_cohort(folder)
    clinical = cohort.clinical
    if "fold" not in clinical:
        order = pd.read_csv(folder / "clinical.tsv", sep="\t", index_col=0).index
        dealt = pd.Series(np.random.default_rng(0).permutation(len(order)) % 5, order)
        clinical = clinical.assign(fold=clinical.get("split", dealt))
    return replace(cohort, clinical=clinical)


def fit(cohort, **settings):
    return omicsnet.fit_subtypes(cohort, folds="fold", **settings)


def survival(data):
    for name in PORPOISE:
        cohort, row = read(data / name), {}
        usual = [column for column in ("age", "sex", "stage") if column in cohort.clinical]
        for title, covariates in (("omics", None), ("with covariates", usual)):
            run = fit(cohort, outcome="os", covariates=covariates)
            table = run.held_out[["fold", "risk"]].join(cohort.endpoints["os"]).dropna()
            folds = [own for _, own in table.groupby("fold")]
            row[title] = np.mean([concordance_index(f.time, -f.risk, f.event) for f in folds])
        yield name, row


def labels(data):
    for name, column in LABELS.items():
        cohort = read(data / name)
        run = fit(cohort, labels=column)
        both = pd.concat([cohort.clinical[column], run.held_out["subtype"]], axis=1).dropna()
        truth, called = both.to_numpy(str).T
        error = run.summary["target"]["metrics"][0]["calibration_error"]
        row = {"patients": len(both), "accuracy": np.mean(truth == called), "calibration": error}
        yield name, row | {"balanced": balanced_accuracy_score(truth, called)}


def numbers(data):
    cohort = read(data / "benchmarks/gdsc")
    drugs = cohort.clinical.filter(like="log_ic50")
    held_out = fit(cohort, outcome=list(drugs)).held_out
    for name, r in drugs.corrwith(held_out[list(drugs)]).items():
        yield name, {"r": r}


def shuffled(data):
    tasks = {
        "benchmarks/porpoise_stad": ({"outcome": "os"}, ["os_time", "os_event"]),
        "benchmarks/diablo_brca": ({"labels": "subtype"}, ["subtype"]),
        "benchmarks/gdsc": ({"outcome": "log_ic50_nilotinib"}, ["log_ic50_nilotinib"]),
    }
    for name, (target, columns) in tasks.items():
        cohort, found = omicsnet.read_cohort(data / name), []
        for seed in range(SHUFFLES):
            order = np.random.default_rng(seed).permutation(len(cohort.clinical))
            mixed = {column: cohort.clinical[column].to_numpy()[order] for column in columns}
            null = replace(cohort, clinical=cohort.clinical.assign(**mixed))
            found.append(omicsnet.fit_subtypes(null, seed=seed, **target).summary["target"])
        claims = [any(c["result"] == "better" for c in f["comparisons"].values()) for f in found]
        chance = found[0]["comparisons"]["chance"]["theirs"]
        score = np.mean([each["score"] for each in found])
        yield name, {"score": score, "chance": chance, "runs": SHUFFLES, "claims": sum(claims)}


def cost(*arguments):
    """Return the CPU seconds and peak megabytes of a whole `omicsnet train` on one thread."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).parents[1] / "train.py"
        command = [sys.executable, script, *arguments, "threads=1", f"out={folder}/run"]
        _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def speed(data):
    for name in PORPOISE:
        cohort = f"cohort={data / name}"
        yield (
            name,
            {"discovery": cost(cohort)[0], "risk": cost(cohort, "outcome=os", "folds=fold")[0]},
        )


def growth(_):
    for patients in (500, 5000):
        with tempfile.TemporaryDirectory() as folder:
            omicsnet.simulate_cohort(patients=patients, out=f"{folder}/cohort")
            for target in ("outcome=os", "labels=true_subtype"):
                seconds, memory = cost(f"cohort={folder}/cohort", target)
                yield f"{patients} {target}", {"seconds": seconds, "megabytes": memory}


if __name__ == "__main__":
    study = {f.__name__: f for f in (survival, labels, numbers, shuffled, speed, growth)}
    table = pd.DataFrame(dict(study[sys.argv[2]](Path(sys.argv[1]))))
    print(table.assign(mean=table.mean(axis=1)).T.round(3).to_string())
