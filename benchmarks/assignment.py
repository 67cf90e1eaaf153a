"""How well new patients are assigned. A fifth of the patients are kept out of the whole run.

usage: assignment.py DATA_FOLDER [METHOD [SEEDS]]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from omicsnet.cohort.read import read_cohort
from omicsnet.runs.configure import train_settings
from omicsnet.runs.fit import classify
from omicsnet.settings.classifier import LogisticSettings
from omicsnet.settings.predict import PredictSettings
from omicsnet.training.discover import discover

TASKS = {
    "tcga_brca": (["mrna", "mirna", "methylation", "rppa", "cnv"], 4),
    "tcga_lgg": (["mrna", "mirna", "methylation", "rppa", "cnv"], 3),
    "lung": (["mrna", "mirna", "rppa"], 5),
}


def changed(cohort, change):
    layers = {
        name: replace(each, values=change(each.values)) for name, each in cohort.layers.items()
    }
    return replace(cohort, layers=layers)


def new_patients(model, new, generator):
    """Yield each altered input with its calls, and the calls from all layers."""
    yield "all layers", model.predict(new)
    for layer in model.layers:
        yield layer, model.predict(new, PredictSettings(layers=[layer]))
    alterations = {
        "10% of features absent": lambda x: x.sample(frac=0.9, axis=1, random_state=generator),
        "standard normal noise": lambda x: x * 0 + generator.normal(size=x.shape),
        "noise with each feature's mean and SD": lambda x: (
            x * 0 + generator.normal(x.mean(), x.std(), x.shape)
        ),
        "each feature shuffled between patients": lambda x: (
            x * 0 + generator.permuted(x.to_numpy(), axis=0)
        ),
    }
    for name, change in alterations.items():
        yield name, model.predict(changed(new, change))


def learner_scores(discovery, settings, fit):
    """Return accuracies by input: each learner's, and a tuned logistic regression's."""
    costs = LogisticSettings(costs=list(np.geomspace(1e-3, 100, 6)))
    alone = replace(settings.classifier, learners=["logistic"], fusions=["linear"], logistic=costs)
    reference = classify(discovery, replace(settings, classifier=alone)).assays.scores
    scores = fit.assays.scores.pivot(index="input", columns="learner", values="accuracy")
    tuned = reference[reference["learner"] == "logistic"].set_index("input")["accuracy"]
    return scores.assign(tuned_logistic=tuned)


def main(data, method="shared", seeds="3"):
    calls, learners = [], {}
    for name, (layers, k) in TASKS.items():
        cohort = read_cohort(Path(data) / name, layers=layers)
        for seed in range(int(seeds)):
            generator = np.random.default_rng(seed)
            out = generator.permutation(cohort.patients)[: len(cohort.patients) // 5]
            settings = train_settings(method=method, k=k, seed=seed, cluster={"resamples": 200})
            discovery = discover(cohort.subset(cohort.patients.difference(out)), settings)
            fit = classify(discovery, settings)
            learners[name, seed] = learner_scores(discovery, settings, fit)
            new = cohort.subset(cohort.complete_patients.intersection(out))
            results = dict(new_patients(fit.model, new, generator))
            whole = results["all layers"]["subtype"].dropna()
            calls += [
                table.loc[table.index if given == "all layers" else whole.index]
                .assign(cohort=name, given=given)
                .assign(called=lambda t: t["subtype"].notna())
                .assign(agreement=lambda t, whole=whole: t["subtype"] == whole.reindex(t.index))
                for given, table in results.items()
            ]
    groups = pd.concat(calls).groupby(["cohort", "given"], sort=False)
    print(groups[["called", "agreement", "confidence"]].mean().round(3).to_string(), end="\n\n")
    scores = pd.concat(learners)
    means = scores.groupby(level=0).mean()
    means.loc["mean"] = scores.mean()
    print(means.round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
