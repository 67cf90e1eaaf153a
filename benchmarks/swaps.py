"""The power of `check` to name swapped samples, in each layer of a cohort.

    python benchmarks/swaps.py COHORT [DRAWS=20]

Each draw exchanges the samples of five random pairs of patients in one layer.
"""

import sys
from dataclasses import replace

import numpy as np

from omicsnet.cohort.checks import check_cohort
from omicsnet.cohort.read import read_cohort


def named(cohort):
    return {name for found in check_cohort(cohort) if found.topic == "swap" for name in found.names}


def main(source, draws="20"):
    cohort = read_cohort(source)
    before = named(cohort)
    print(f"Named before any swap: {len(before)} of {len(cohort.patients)} patients")
    print("layer        found of 10  draws with 8+  others newly named (mean, most)")
    for name, layer in cohort.layers.items():
        counts = []
        for seed in range(int(draws)):
            rows = np.random.default_rng(seed).choice(len(layer.patients), 10, replace=False)
            values = layer.values.copy()
            values.iloc[rows] = values.iloc[rows[::-1]].to_numpy()
            layers = {**cohort.layers, name: replace(layer, values=values)}
            found, planted = named(replace(cohort, layers=layers)), set(values.index[rows])
            counts.append((len(found & planted), len(found - planted - before)))
        hits, others = np.transpose(counts)
        print(
            f"{name:<12} {hits.mean():>11.1f} {np.mean(hits >= 8):>14.0%} "
            f"{others.mean():>19.1f} {others.max():>5}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
