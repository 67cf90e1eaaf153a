"""What a network adds on 10,000 tumours: cancer types, rebuilt RPPA, and a start for small cohorts.

Usage: python benchmarks/pancancer.py DATA_FOLDER [types] [rebuild] [transfer]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import subtypes
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score

import omicsnet
from omicsnet.settings.predict import PredictSettings

# The subtypes of these runs are not used, so their consensus can be brief.
BRIEF = {"k": 2, "stop_after": "classify", "cluster": {"resamples": 20}}
SMALL_TASKS = ["lgg", "brca", "lung2", "lung5"]


def types(cohort, data):
    for encoder in ("shared", "linear"):
        for seed in range(2):
            labels = subtypes.METHODS[encoder](cohort, 33, seed)
            index = subtypes.agreement(labels, cohort.clinical["subtype"])
            print(f"{encoder}, seed {seed}: {index:.3f} on {len(labels):,} patients", flush=True)


def rebuild(cohort, data):
    """A fifth of the patients with both layers are held out of everything."""
    both = cohort.complete_patients
    held = np.sort(np.random.default_rng(0).choice(both, len(both) // 5, replace=False))
    model = omicsnet.fit_subtypes(cohort.subset(cohort.patients.difference(held)), **BRIEF).model
    only = PredictSettings(layers=["mirna"], withhold=False)
    ours, fitted = model.rebuild(cohort.subset(held), only)["rppa"], both.difference(held)
    mirna, rppa = (v.fillna(v.loc[fitted].mean()) for v in cohort.analysed.values())
    rppa = rppa[ours.columns]
    ridge = RidgeCV(np.logspace(0, 5, 11)).fit(mirna.loc[fitted], rppa.loc[fitted])
    for name, guess in {"ours": ours, "ridge": ridge.predict(mirna.loc[ours.index])}.items():
        share = r2_score(rppa.loc[ours.index], guess, multioutput="variance_weighted")
        print(f"{name}: {share:.1%} of the RPPA variance of {len(ours):,} patients", flush=True)


def transfer(cohort, data):
    """Each task's miRNA and RPPA, with none of the task's patients in the saved run."""
    for task, small in subtypes.tasks(data, SMALL_TASKS):
        small = small.select(["mirna", "rppa"])
        others = cohort.patients[~cohort.patients.str[:12].isin(small.patients.str[:12])]
        with tempfile.TemporaryDirectory() as folder:
            omicsnet.train(cohort.subset(others), out=folder, **BRIEF)
            for kind in ("shared", "masked"):
                for start in (None, folder):
                    options = {"autoencoder": {"kind": kind, "start_from": start}}
                    subtypes.METHODS["trial"] = partial(subtypes.ours, options)
                    row = subtypes.quality("trial", small, task)
                    figures = (f"{row[name]:.3f}" for name in ("seed", "resample", "published"))
                    print(task.task, kind, "saved" if start else "random", *figures, flush=True)


def main(data, *parts):
    cohort = omicsnet.read_cohort(Path(data, "benchmarks/pancancer"), layers=["mirna", "rppa"])
    for part in (types, rebuild, transfer):
        if not parts or part.__name__ in parts:
            part(cohort, Path(data))


if __name__ == "__main__":
    main(*sys.argv[1:])
