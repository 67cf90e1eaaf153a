"""Do subtypes replicate, and match the published ones? Ours and peers on the real tasks.

Usage: python benchmarks/subtypes.py DATA_FOLDER [--methods shared,snf,...] [--speed]

All figures are adjusted Rand indices on the patients who have every layer. `seed`: between three
seeds. `resample`: between fits to five random 80% draws, on the patients that both drew.
`published`: against the published labels, averaged over the seeds. `--speed` only times fits,
and `--seeds-only` skips the draws. A paper's name with `x4` is an ensemble of four.
"""

import argparse
import time
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from peers import PEERS
from sklearn.metrics import adjusted_rand_score

from omicsnet.cohort.read import read_cohort
from omicsnet.runs.configure import train_settings
from omicsnet.threads import use_threads
from omicsnet.training.discover import discover

ENCODERS = ("shared", "linear", "masked", "variational", "contrastive")
PAPERS = ("khadirnaikar2023", "takahashi2020")
OURS = (
    {name: {"autoencoder": name} for name in ENCODERS}
    | {name: {"method": name} for name in PAPERS}
    | {f"{name}x4": {"method": name, "autoencoder.members": 4} for name in PAPERS}
)


def ours(options, cohort, k, seed):
    settings = train_settings(**options, k=k, seed=seed, cluster={"always_try_all": False})
    with use_threads(None):
        return discover(cohort, settings).clustering.labels


METHODS = {name: partial(ours, options) for name, options in OURS.items()} | PEERS


def agreement(first, second):
    return adjusted_rand_score(*first.align(second, join="inner"))


def mean_agreement(fits):
    return np.mean([agreement(*pair) for pair in combinations(fits, 2)])


def fit(method, cohort, k, seed):
    labels = METHODS[method](cohort, k, seed)
    return labels if isinstance(labels, pd.Series) else pd.Series(labels, cohort.patients)


def quality(method, cohort, task, draws=5):
    rng, patients = np.random.default_rng(1), cohort.patients
    draws = [np.sort(rng.choice(patients, int(0.8 * len(patients)), False)) for _ in range(draws)]
    seeds = [fit(method, cohort, task.k, seed) for seed in range(3)]
    refits = [fit(method, cohort.subset(d), task.k, seed) for seed, d in enumerate(draws)]
    truth = cohort.clinical[task.truth].dropna()
    return {
        "seed": mean_agreement(seeds),
        "resample": mean_agreement(refits) if refits else np.nan,
        "published": np.mean([agreement(labels, truth) for labels in seeds]),
        "smallest": min(labels.value_counts(normalize=True).min() for labels in seeds),
        # Fits that found no subtypes agree with each other perfectly, which is no merit.
        "empty": sum(labels.nunique() == 1 for labels in seeds + refits),
    }


def speed(method, cohort, task):
    seconds = []
    for seed in range(2):  # the first fit also pays for imports
        start = time.perf_counter()
        fit(method, cohort, task.k, seed)
        seconds.append(time.perf_counter() - start)
    return {"seconds": min(seconds)}


def tasks(data, names=None):
    table = pd.read_csv(data / "tasks.tsv", sep="\t")
    for task in table[table["task"].isin(names or table["task"])].itertuples():
        cohort = read_cohort(data / task.cohort, layers=task.layers.split(","))
        yield task, cohort.subset(cohort.complete_patients)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--methods", default=",".join(METHODS))
    parser.add_argument("--tasks")
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--seeds-only", action="store_true")
    options, rows = parser.parse_args(), {}
    measure = speed if options.speed else partial(quality, draws=0 if options.seeds_only else 5)
    for task, cohort in tasks(options.data, options.tasks and options.tasks.split(",")):
        for method in options.methods.split(","):
            row = rows[method, task.task] = measure(method, cohort, task)
            print(method, task.task, *(f"{name}={v:.3f}" for name, v in row.items()), flush=True)
    print(pd.DataFrame(rows).T.groupby(level=0).mean().round(3))


if __name__ == "__main__":
    main()
