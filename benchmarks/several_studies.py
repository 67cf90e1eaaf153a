"""Are planted subtypes found in two studies with different case mixes, offsets and genes?

Usage: python benchmarks/several_studies.py [FIRST_SEED]
"""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import omicsnet

MIXES = {
    "the same": ([1, 1, 1], [1, 1, 1]),
    "opposite": ([8, 1, 1], [1, 1, 8]),
    "one subtype absent from each": ([1, 1, 0], [0, 1, 1]),
    "a study of one subtype": ([1, 1, 1], [0, 1, 0]),
}
GENES = 600


def studies(mixes, rng, *, centred):
    """Three subtypes under four gradients. Each study has its own offsets, slopes and genes."""
    levels, gradients = rng.normal(8, 2, GENES), rng.normal(0, 0.4, (4, GENES))
    effects = rng.normal(0, 1.2, (3, GENES)) * (rng.random((3, GENES)) < 0.15)
    for name, mix, size in zip("AB", mixes, (160, 120), strict=True):
        truth = rng.choice(3, size, p=np.divide(mix, sum(mix)))
        values = effects[truth] + rng.normal(size=(size, 4)) @ gradients
        values = (values + rng.normal(size=values.shape)) * rng.lognormal(0, 0.3, GENES)
        values = values + levels + rng.normal(0, 1.5, GENES)
        values = (values - values.mean(axis=0)) / values.std(axis=0) if centred else values
        patients = [f"{name}{number}" for number in range(size)]
        table = pd.DataFrame(values, patients).add_prefix("G").loc[:, rng.random(GENES) < 0.8]
        yield {"mrna": table, "clinical": pd.DataFrame({"planted": truth}, patients)}


def main(first=0):
    for centred in (False, True):
        for name, mixes in MIXES.items():
            found = []
            for seed in range(int(first), int(first) + 5):
                parts = list(studies(mixes, np.random.default_rng(seed), centred=centred))
                run = omicsnet.fit_subtypes(parts, k=3, stop_after="cluster")
                truth = pd.concat(part["clinical"]["planted"] for part in parts)
                found.append(adjusted_rand_score(truth, run.subtypes["subtype"][truth.index]))
            print(
                f"{name}{', z-scored' * centred}: {np.mean(found):.2f}, at least {min(found):.2f}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
