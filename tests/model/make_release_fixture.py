"""Save small models, and their calls, for later releases to open: make_release_fixture.py FOLDER

Run it for each new format version, into tests/model/releases/format_N. It adds only the models
that the folder lacks: never remake one of a format that has been released.
"""

import sys
from functools import partial
from pathlib import Path

import omicsnet
from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.cohort.write import write_cohort
from omicsnet.runs.configure import train_settings
from omicsnet.runs.fit import fit_subtypes
from omicsnet.training.assigner import with_panel

NETWORK = {"autoencoder.widths": [8, 4]}
METHODS = {
    "shared": {},
    "khadirnaikar2023": NETWORK
    | {"classifier.forest.trees": 5, "classifier.inputs": ["mrna", "rppa", "bottleneck"]},
    "takahashi2020": NETWORK,
}
QUICK = {"autoencoder": "linear", "threads": 1}
LOGISTIC = {"classifier.learners": ["logistic"]}
FOUND = QUICK | LOGISTIC | {"k": 2, "stop_after": "classify"}


def with_a_panel(training, method):
    fit = fit_subtypes(training, train_settings(method=method, k=2, **METHODS[method]))
    rppa = training.layers["rppa"]
    return with_panel(fit.model, rppa, list(rppa.values.columns[:5]), fit.labels)


def with_a_parent(training):
    within = {"run": omicsnet.fit_subtypes(training, **FOUND), "subtype": "C1"}
    return omicsnet.fit_subtypes(training, within=within, **FOUND).model


def trained(training, **settings):
    return omicsnet.fit_subtypes(training, **settings).model


MODELS = {
    **{method: partial(with_a_panel, method=method) for method in METHODS},
    "labels": partial(trained, labels="true_subtype", **QUICK, **LOGISTIC),
    "risk": partial(trained, outcome="os", covariates=["age"], **QUICK),
    "summaries": partial(trained, **FOUND),
    "parent": with_a_parent,
}


def main(folder):
    features = {"mrna": 30, "rppa": 20}
    cohort = simulate_cohort(
        patients=90, subtypes=2, features=features, informative=0.5, separation=3, hazard_ratio=8
    )
    training = cohort.subset(cohort.patients[:80])
    if not (folder / "cohort").exists():
        write_cohort(cohort.subset(cohort.patients[80:]), folder / "cohort")
    new = read_cohort(folder / "cohort")
    for name, make in MODELS.items():
        if (folder / name).exists():
            continue
        (model := make(training)).save(folder / name)
        # Only another platform reads the summaries.
        platform = "other" if name == "summaries" else "same"
        calls = omicsnet.predict(model, new, platform=platform)
        calls = calls.filter(regex="^(subtype|parent_subtype|p_|risk|survival)")
        calls.to_csv(folder / name / "calls.tsv", sep="\t", float_format="%.8f")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
