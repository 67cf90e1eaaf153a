import pytest

from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.runs.configure import train_settings
from omicsnet.runs.fit import fit_subtypes

FEATURES = {"mrna": 200, "methylation": 150, "rppa": 80, "mutation": 30}
SMALL_NETWORK = {"autoencoder.widths": [32, 8], "autoencoder.max_epochs": 25}
METHODS = {
    "shared": {"cluster.resamples": 20},
    "khadirnaikar2023": SMALL_NETWORK
    | {
        "cluster.resamples": 20,
        "classifier.forest": {"trees": 20, "features": ["sqrt"], "leaf_sizes": [1]},
        "classifier.ffnn.max_epochs": 6,
        "classifier.fusions": ["linear"],
        "classifier.folds": 3,
    },
    "takahashi2020": SMALL_NETWORK,
}


@pytest.fixture(scope="package")
def everyone():
    return simulate_cohort(
        patients=260, subtypes=3, seed=1, features=FEATURES, separation=3, hazard_ratio=6
    )


@pytest.fixture(scope="package")
def training(everyone):
    return everyone.subset(everyone.patients[:200])


@pytest.fixture(scope="package")
def new(everyone):
    """Patients with every layer, whom no fit has seen."""
    return everyone.subset(everyone.complete_patients.intersection(everyone.patients[200:]))


@pytest.fixture(scope="package")
def settings_of():
    def settings(method, **more):
        return train_settings(method=method, k=3, **METHODS[method] | more)

    return settings


@pytest.fixture(scope="package")
def fit_of(training, settings_of):
    fits = {}

    def fit(method):
        if method not in fits:
            fits[method] = fit_subtypes(training, settings_of(method))
        return fits[method]

    return fit


@pytest.fixture(params=list(METHODS))
def fit(request, fit_of):
    return fit_of(request.param)


@pytest.fixture
def model(fit_of):
    return fit_of("shared").model
