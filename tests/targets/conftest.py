from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import omicsnet
from omicsnet.cli.main import main
from omicsnet.cohort.write import write_cohort

# One quick learner, where a test is not about the learners.
QUICK = {"classifier": {"learners": ["logistic"]}}


@pytest.fixture(scope="session")
def quick_labels():
    return QUICK


@pytest.fixture(scope="session")
def both_cohorts():
    """A cohort with every kind of target, cut into training patients and later ones."""
    cohort = omicsnet.simulate_cohort(
        patients=260,
        subtypes=3,
        separation=2.5,
        hazard_ratio=12,
        features={"mrna": 60, "rppa": 40},
    )
    generator, mrna = np.random.default_rng(0), cohort.layers["mrna"].analysed
    clinical, place = cohort.clinical, np.arange(len(cohort.clinical))
    driver = mrna.iloc[:, 7].reindex(clinical.index)
    level = clinical["true_subtype"].str[1].astype(float)
    clinical = clinical.assign(
        ic50=1000 + 50 * ((driver - driver.mean()) / driver.std() + generator.normal(0, 0.3, 260)),
        auc=(level + generator.normal(0, 0.4, 260)).mask(place % 4 == 0),
        pam=clinical["true_subtype"].mask(place % 7 == 0),
        arm=generator.choice(["drug", "placebo", "surgery"], 260),
        fold=place % 3,
        split=np.where(place % 3 == 0, "test", "train"),
    )
    cohort = replace(cohort, clinical=clinical)
    return cohort.subset(cohort.patients[:170]), cohort.subset(cohort.patients[170:])


@pytest.fixture(scope="session")
def study(both_cohorts):
    return both_cohorts[0]


@pytest.fixture(scope="session")
def later(both_cohorts):
    return both_cohorts[1]


@pytest.fixture(scope="session")
def study_folder(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study") / "cohort"
    write_cohort(study, folder)
    return folder


@pytest.fixture(scope="session")
def target_runs(study_folder):
    """A finished run of each kind, with its page."""
    targets = {
        "classes": ["labels=pam"],
        "risk": ["outcome=os", "covariates=[age,stage,arm]"],
        "numbers": ["outcome=[IC50,auc]"],
    }
    for kind, target in targets.items():
        out = study_folder.parent / kind
        assert main(["train", f"cohort={study_folder}", f"out={out}", "folds=fold", *target]) == 0
    return {kind: study_folder.parent / kind for kind in targets}


@pytest.fixture(scope="session")
def changed():
    """`changed(cohort, column=values)` gives the cohort with other clinical columns."""
    return lambda cohort, **columns: replace(cohort, clinical=cohort.clinical.assign(**columns))


@pytest.fixture(scope="session")
def read_tsv():
    return lambda path: pd.read_csv(path, sep="\t", index_col=0)
