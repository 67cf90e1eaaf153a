import shutil
from dataclasses import replace

import numpy as np
import pytest

from omicsnet.cohort.references import References
from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.progress import Stopwatch
from omicsnet.report.write import write_report
from omicsnet.runs.configure import train_settings
from omicsnet.runs.stages import analyse
from omicsnet.training.runtime import Runtime

FEATURES = {"mrna": 200, "rppa": 30, "cnv": 60, "mutation": 40}
QUICK = {"cluster.resamples": 30, "verdict.refits": 3, "verdict.seeds": 1, "threads": 1}


def _analysed(cohort, references=None, **settings):
    settings = train_settings(**QUICK | settings)
    runtime = Runtime(settings.trainer)
    return analyse(cohort, settings, references or References(), runtime, Stopwatch()).results


def _two_subtypes_with_awkward_names(folder):
    cohort = simulate_cohort(patients=120, subtypes=2, features=FEATURES, seed=1)
    names = ["<script>alert(1)</script>", "$x^$", "=1+1"]
    patients = dict(zip(cohort.complete_patients, names, strict=False))
    mrna = cohort.layers["mrna"]
    genes = dict(zip(mrna.values.columns, names, strict=False))
    layers = {
        name: replace(layer, values=layer.values.rename(index=patients, columns=genes))
        for name, layer in cohort.layers.items()
    }
    clinical = cohort.clinical.rename(index=patients)
    clinical["$x^$"] = np.resize(names, len(clinical))
    sets = np.array_split(layers["mrna"].values.columns, 8)
    gmt = folder / "sets.gmt"
    gmt.write_text("".join(f"<b>{i}\t-\t" + "\t".join(s) + "\n" for i, s in enumerate(sets)))
    return _analysed(
        replace(cohort, layers=layers, clinical=clinical, name=names[0]),
        References(gmt),
        k=2,
        describe={"genes": names},
        drivers={"layers": ["rppa"]},
        panel={"enabled": True, "sizes": [5, 10]},
        report={"names": {"C1": names[0], "C2": names[2]}, "colours": {"C2": "teal"}},
    )


def _eight_subtypes(_):
    cohort = simulate_cohort(patients=200, subtypes=8, features=FEATURES, separation=3, seed=2)
    names = {"C1": "Terminal respiratory unit, well differentiated", "C2": "Basal"}
    return _analysed(cohort, k=8, report={"names": names, "order": ["C8", "Basal"]})


def _no_subtypes(_):
    cohort = simulate_cohort(patients=80, subtypes=1, features=FEATURES, gradients=0, seed=3)
    return _analysed(cohort)


def _no_clinical_table(_):
    cohort = simulate_cohort(patients=80, subtypes=3, features={"mrna": 100}, seed=4)
    return _analysed(type(cohort)(cohort.layers), k=3)


_CASES = {
    "awkward": _two_subtypes_with_awkward_names,
    "eight": _eight_subtypes,
    "none": _no_subtypes,
    "no_clinical": _no_clinical_table,
}


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    """Return the contents and the folder of a report on one of the cases, each made once."""
    made = {}

    def report(case):
        if case not in made:
            folder = tmp_path_factory.mktemp(case)
            made[case] = _CASES[case](folder), folder
            write_report(*made[case])
        return made[case]

    return report


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
