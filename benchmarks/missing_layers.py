"""Hide one random layer from half of the patients: do they keep their subtypes?

Usage: python benchmarks/missing_layers.py DATA_FOLDER [DRAWS]

Agreement is the adjusted Rand index with the full-data subtypes, on the patients who lost a layer.
The comparison fills the hidden layer with each feature's mean and fits in the same way.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency
from subtypes import agreement, tasks

from omicsnet.runs.fit import fit_subtypes
from omicsnet.settings.train import TrainSettings


def hide(cohort, hidden):
    without, filled = {}, {}
    for name, layer in cohort.layers.items():
        values = layer.values.loc[hidden != name]
        without[name] = replace(layer, values=values)
        means = pd.DataFrame([values.mean()] * (hidden == name).sum(), hidden.index[hidden == name])
        filled[name] = replace(layer, values=pd.concat([values, means]))
    return replace(cohort, layers=without), replace(cohort, layers=filled)


def subtypes(cohort, k):
    """A withheld call counts against us, as a group of its own."""
    calls = fit_subtypes(cohort, TrainSettings(k=k, stop_after="classify")).calls
    return calls["subtype"].fillna("withheld")


def main(data, draws="3"):
    rng, rows = np.random.default_rng(0), {}
    for task, cohort in tasks(Path(data)):
        if len(cohort.layers) == 1:
            continue
        full = subtypes(cohort, task.k)
        for draw in range(int(draws)):
            hidden = pd.Series(rng.choice(list(cohort.layers), len(full)), cohort.patients)
            hidden[rng.permutation(len(hidden)) % 2 == 0] = "none"
            ours, imputed = (subtypes(each, task.k) for each in hide(cohort, hidden))
            rows[task.task, draw] = {
                "ours": agreement(ours, full[hidden != "none"]),
                "mean imputation": agreement(imputed, full[hidden != "none"]),
                "follows the pattern": chi2_contingency(pd.crosstab(ours, hidden)).pvalue < 0.05,
            }
    table = pd.DataFrame(rows).T.astype(float)
    print(table.groupby(level=0).mean().round(3), table.mean().round(3), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
