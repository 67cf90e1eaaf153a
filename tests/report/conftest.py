import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import omicsnet

FEATURES = {"mrna": 200, "rppa": 30, "cnv": 60, "mutation": 40}
QUICK = {"cluster.resamples": 30, "verdict.refits": 3, "verdict.seeds": 1, "threads": 1}


def _train(cohort, folder, **settings):
    quick = dict(QUICK)
    if settings.get("method") == "takahashi2020":
        del quick["cluster.resamples"]
    return omicsnet.train(cohort, out=folder / "run", **quick | settings)


def _two_subtypes_with_awkward_names(folder):
    cohort = omicsnet.simulate_cohort(patients=120, subtypes=2, features=FEATURES, seed=1)
    names = ["<script>alert(1)</script>", "$x^$", "=1+1"]
    patients = dict(zip(cohort.complete_patients, names, strict=False))
    genes = dict(zip(cohort.layers["mrna"].values.columns, names, strict=False))
    layers = {
        name: replace(layer, values=layer.values.rename(index=patients, columns=genes))
        for name, layer in cohort.layers.items()
    }
    clinical = cohort.clinical.rename(index=patients)
    clinical["$x^$"] = np.resize(names, len(clinical))
    sets = np.array_split(layers["mrna"].values.columns, 8)
    gmt = folder / "sets.gmt"
    gmt.write_text("".join(f"<b>{i}\t-\t" + "\t".join(s) + "\n" for i, s in enumerate(sets)))
    return _train(
        replace(cohort, layers=layers, clinical=clinical, name=names[0]),
        folder,
        reference=gmt,
        k=2,
        describe={"genes": names},
        drivers={"layers": ["rppa"]},
        panel={"enabled": True, "sizes": [5, 10]},
        report={"names": {"C1": names[0], "C2": names[2]}, "colours": {"C2": "teal"}},
    )


def _eight_subtypes(folder):
    cohort = omicsnet.simulate_cohort(patients=200, subtypes=8, features=FEATURES, separation=3)
    names = {"C1": "Terminal respiratory unit, well differentiated", "C2": "Basal"}
    return _train(cohort, folder, k=8, report={"names": names, "order": ["C8", "Basal"]})


def _no_subtypes(folder):
    cohort = omicsnet.simulate_cohort(patients=80, features={"rppa": 60})
    rng = np.random.default_rng(0)
    noise = {
        name: replace(layer, values=layer.values.apply(lambda v: rng.permutation(v.to_numpy())))
        for name, layer in cohort.layers.items()
    }
    return _train(replace(cohort, layers=noise), folder)


def _no_clinical_table(folder):
    cohort = omicsnet.simulate_cohort(patients=80, subtypes=3, features={"mrna": 100})
    return _train(type(cohort)(cohort.layers), folder, k=3)


def _half(start):
    features = {"mrna": 60, "rppa": 30}
    cohort = omicsnet.simulate_cohort(
        patients=300, subtypes=2, features=features, separation=4, hazard_ratio=6
    )
    return cohort.subset(cohort.patients[start::2])


def _chosen_by_survival(folder):
    return _train(
        _half(0),
        folder,
        method="takahashi2020",
        k=2,
        autoencoder={"widths": [20, 8], "max_epochs": 2},
        screen={"permutations": 19},
        prognosis={"strata": "sex", "treatment": "treatment"},
    )


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    """Return the results and the folder of a run on one of the cases, each made once."""
    cases = {
        "awkward": _two_subtypes_with_awkward_names,
        "eight": _eight_subtypes,
        "none": _no_subtypes,
        "no_clinical": _no_clinical_table,
        "screened": _chosen_by_survival,
        "validation": lambda folder: omicsnet.describe_subtypes(
            _half(1), model=report("screened")[1], out=folder / "run", threads=1
        ),
    }

    @cache
    def report(case):
        run = cases[case](tmp_path_factory.mktemp(case))
        return run.results, run.folder

    return report


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
