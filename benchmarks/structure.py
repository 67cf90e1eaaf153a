"""The level and power of the test for distinct subtypes, on simulated cohorts.

Usage: python benchmarks/structure.py [level] [right_k] [rare] [nested] [artefacts] [power]
           [--cohorts N] [--figure FILE]

The artefacts come from `omicsnet simulate`, and the other cohorts from a factor model of its own:
80 to 550 patients and three layers. All get the default settings and the whole verdict.
"""

import argparse
from collections import Counter
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import omicsnet
from omicsnet.cohort.data import Cohort, Layer
from omicsnet.cohort.simulate import FEATURES, Artefact, simulate_cohort

WIDTHS = {"mrna": 400, "mirna": 150, "rppa": 80}
PARTS = ("level", "right_k", "rare", "nested", "artefacts", "power")
NULLS = ("noise", "gradient", "skewed")


def cohort_of(factors, rng, heavy_tails=False):
    """Each factor loads on a random third of every layer's features."""
    patients = pd.Index([f"P{i:03}" for i in range(len(factors))], name="sample")
    layers = {}
    for name, width in WIDTHS.items():
        shape = (factors.shape[1], width)
        loadings = rng.standard_normal(shape) * (rng.random(shape) < 1 / 3)
        size = (len(patients), width)
        noise = rng.standard_t(3, size) if heavy_tails else rng.standard_normal(size)
        values = (factors @ loadings + noise) * rng.lognormal(0, 0.3, width)
        frame = pd.DataFrame(values.astype(np.float32), patients).add_prefix("f")
        layers[name] = Layer(name, name, frame, "log")
    return Cohort(layers)


def without_subtypes(kind, rng):
    patients = rng.integers(80, 551)
    factors = {
        "noise": np.zeros((patients, 1)),
        "gradient": 2 * rng.standard_normal((patients, 1)),
        "skewed": 2 * rng.gamma(1.5, size=(patients, 1)),
    }[kind]
    return cohort_of(factors, rng, heavy_tails=kind == "skewed")


def with_subtypes(k, separation, rng, shares=None, centres=None):
    """Centres lie `separation` within-subtype SDs apart, on top of two stronger gradients."""
    patients = rng.integers(max(80, 25 * k) if shares is None else 200, 551)
    truth = rng.choice(k, patients, p=shares or rng.dirichlet(np.full(k, 20)))
    centres = (np.eye(k) if centres is None else centres) * separation / np.sqrt(2)
    groups = centres[truth] + rng.standard_normal((patients, centres.shape[1]))
    gradients = rng.standard_normal((patients, 2))
    return cohort_of(np.hstack([0.15 * groups, gradients]), rng), truth


def find(cohort):
    """Return the clustering, with the structure that the verdict gave it."""
    quick = {"classifier": {"learners": ["logistic"]}, "verdict": {"seeds": 0}}
    results = omicsnet.fit_subtypes(cohort, stop_after="verdict", **quick).results
    return replace(results.discovery.clustering, structure=results.verdict.structure)


def level(cohorts, rng):
    calls = Counter()
    for index in range(cohorts):
        kind = NULLS[index % len(NULLS)]
        found = find(without_subtypes(kind, rng))
        calls[kind, found.structure.kind, "k = 1" if found.k == 1 else "k > 1"] += 1
    print(pd.Series(calls).sort_index().to_string())
    distinct = sum(count for key, count in calls.items() if key[1] == "distinct")
    print(f"called distinct: {distinct} of {cohorts}")


def planted(title, cohorts):
    right = []
    for cohort, truth in cohorts:
        found, k = find(cohort), len(set(truth))
        right.append(found.k == k and found.structure.kind == "distinct")
        if not right[-1]:
            agreement = adjusted_rand_score(truth, found.labels_by_k[k])
            print(f"n = {len(truth)}, K = {k}: {found.k}, {found.structure.kind}, {agreement:.2f}")
    print(f"{title}: right K, and distinct: {sum(right)} of {len(right)}")


def right_k(cohorts, rng):
    planted("2 to 6 subtypes", (with_subtypes(2 + n % 5, 8, rng) for n in range(cohorts)))


def rare(cohorts, rng):
    planted("one of 5%", (with_subtypes(3, 10, rng, [0.55, 0.4, 0.05]) for _ in range(cohorts)))


def nested(cohorts, rng):
    """Two pairs of subtypes, three times as far from each other as within."""
    centres = np.hstack([np.eye(4), 2.83 * np.eye(2).repeat(2, axis=0)])
    planted("nested", (with_subtypes(4, 8, rng, centres=centres) for _ in range(cohorts)))


def artefacts(cohorts, first_seed):
    """Each artefact beside other layers, and in one layer alone where it can be."""
    alone, calls = {"duplicates": "rppa", "sex": "mrna", "depth": "mrna", "arms": "cnv"}, Counter()
    for artefact in get_args(Artefact):
        for layers in filter(all, (["mrna", "methylation", "cnv"], [alone.get(artefact)])):
            for seed in range(first_seed, first_seed + cohorts):
                features = {name: FEATURES[name] for name in layers}
                cohort = simulate_cohort(
                    patients=200, subtypes=1, seed=seed, features=features, artefact=artefact
                )
                found = find(cohort)
                k = "k = 1" if found.k == 1 else "k > 1"
                calls[artefact, "+".join(layers), found.structure.kind, k] += 1
    print(pd.Series(calls).to_string())


def power(cohorts, rng, figure):
    shares = {}
    for separation in (2, 3, 4, 5, 6, 8):
        found = [find(with_subtypes(3, separation, rng)[0]) for _ in range(cohorts)]
        distinct = np.array([each.structure.kind == "distinct" for each in found])
        right = distinct & np.array([each.k == 3 for each in found])
        shares[separation] = {"Called distinct": distinct.mean(), "And K = 3": right.mean()}
    table = pd.DataFrame(shares).T
    print(table)
    if figure:
        axes = table.plot(style=["o-", "s--"], figsize=(5, 3.2), ylim=(-0.03, 1.03))
        axes.set(xlabel="Distance between centres (within-subtype SDs)", ylabel="Share of cohorts")
        axes.figure.savefig(figure, dpi=130, bbox_inches="tight")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--cohorts", type=int, default=100)
    parser.add_argument("--figure")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = {part: np.random.default_rng(options.seed + n) for n, part in enumerate(PARTS)}
    few = options.cohorts // 10
    parts = {
        "level": lambda: level(options.cohorts, rng["level"]),
        "right_k": lambda: right_k(options.cohorts // 2, rng["right_k"]),
        "rare": lambda: rare(2 * few, rng["rare"]),
        "nested": lambda: nested(2 * few, rng["nested"]),
        "artefacts": lambda: artefacts(few, options.seed),
        "power": lambda: power(few, rng["power"], options.figure),
    }
    for part in options.parts:
        parts[part]()


if __name__ == "__main__":
    main()
