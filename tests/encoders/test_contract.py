"""What every encoder owes, whether it is built in or a user's own."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import adjusted_rand_score

from omicsnet.encoders.network import Network
from omicsnet.model.embedder import Embedder
from omicsnet.model.storage import load, save
from omicsnet.runs.configure import train_settings
from omicsnet.training import networks
from omicsnet.training.discover import discover

SMALL = {"widths": [24, 8], "max_epochs": 12, "batch_size": 32}
ATTENTION = SMALL | {"network": "my_parts.AttentionAutoencoder", "parameters": {"heads": 2}}
NEURAL = {
    "shared": SMALL,
    "masked": SMALL | {"kind": "masked"},
    "variational": SMALL | {"kind": "variational"},
    "contrastive": SMALL | {"kind": "contrastive"},
    "concatenated": SMALL | {"kind": "concatenated"},
    "concatenated ensemble": SMALL | {"kind": "concatenated", "members": 3, "dropout": 0.1},
    "own body": SMALL | {"kind": "concatenated", "network": "my_parts.LinearDecoderAutoencoder"},
    "per_layer": SMALL | {"kind": "per_layer", "optimiser": "sgd"},
    "per_layer ensemble": SMALL | {"kind": "per_layer", "optimiser": "sgd", "members": 2},
    "attention": ATTENTION | {"kind": "own"},
    "attention ensemble": ATTENTION | {"kind": "own", "members": 2},
    "attention beside the axes": ATTENTION,
}
ENCODERS = NEURAL | {
    "linear": {"kind": "linear"},
    "pca": {"kind": "pca", "widths": [5]},
    "none": {"kind": "none"},
}


@pytest.fixture(scope="module")
def fit_of(cohort):
    """The discovery, and the LightningModules as training left them, with their data."""
    fits, real = {}, networks.train

    def fit(name):
        def spy(module, data, *more, **options):
            trained.append((module, data))
            return real(module, data, *more, **options)

        if name not in fits:
            trained = []
            settings = train_settings(k=3, autoencoder=ENCODERS[name], cluster={"resamples": 20})
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(networks, "train", spy)
                fits[name] = discover(cohort, settings), trained
        return fits[name]

    return fit


@pytest.fixture(params=list(ENCODERS))
def discovery(request, fit_of):
    return fit_of(request.param)[0]


@pytest.fixture
def stored(discovery, tmp_path):
    save(discovery.embedding.embedder, tmp_path)
    return load(Embedder, tmp_path)


def test_the_stored_encoder_gives_the_coordinates_that_were_clustered(discovery, stored, cohort):
    coordinates = discovery.embedding.coordinates

    placed = stored.embed(cohort.analysed).loc[coordinates.index]

    pd.testing.assert_frame_equal(placed, coordinates, atol=1e-4, rtol=0)
    assert coordinates.std().max() > 0.05


@pytest.mark.parametrize("name", list(NEURAL))
def test_the_stored_network_gives_the_trained_modules_codes(name, fit_of, tmp_path):
    discovery, trained = fit_of(name)
    save(discovery.embedding.embedder, tmp_path)
    network = load(Embedder, tmp_path).parts[-1].encoder
    module, data = trained[-1]
    present, *layers = data.validation[: len(network.layers) + 1]
    inputs = dict(zip(network.layers, layers, strict=True))

    with torch.no_grad():
        expected = torch.cat([m.encode(inputs, present) for m in module.ensemble.members()], dim=1)

    assert isinstance(network, Network)
    arrays = {
        layer: np.where(has[:, None], values, np.nan)
        for (layer, values), has in zip(inputs.items(), present.T, strict=True)
    }
    np.testing.assert_allclose(network.encode(arrays), expected, atol=1e-4)


def test_a_patients_codes_do_not_depend_on_the_batch(stored, cohort):
    patient = cohort.complete_patients[[5]]

    alone, together = (stored.embed(c.analysed) for c in (cohort.subset(patient), cohort))

    pd.testing.assert_frame_equal(alone, together.loc[patient], atol=1e-5, rtol=0)


def test_any_subset_of_layers_places_a_patient_as_if_they_had_no_others(stored, cohort):
    values = cohort.subset(cohort.complete_patients).analysed
    first, layers = cohort.complete_patients[:10], list(stored.transforms)
    for size in range(1, len(layers)):
        for subset in combinations(layers, size):
            only = stored.embed({name: values[name].loc[first] for name in subset})
            lacking = {n: v if n in subset else v.drop(first) for n, v in values.items()}

            beside_others = stored.embed(lacking).loc[first, only.columns]

            pd.testing.assert_frame_equal(only, beside_others, atol=1e-5, rtol=0)
            assert np.isfinite(only).all(axis=None)
            assert only.std().max() > 0 or set(subset) <= set(stored.idle_layers)


def test_it_finds_plain_subtypes(discovery, cohort):
    pair = discovery.clustering.labels.align(cohort.clinical["true_subtype"], join="inner")

    assert adjusted_rand_score(*pair) > 0.8


@pytest.mark.parametrize("name", [name for name in NEURAL if "ensemble" not in name])
def test_it_trains_on_another_device(name, fit_of, check_placement):
    module, data = fit_of(name)[1][-1]
    for part in module.modules():
        vars(part).pop("streaming", None)

    check_placement(module, data.validation)


@pytest.mark.parametrize("name", ["masked", "concatenated ensemble", "per_layer ensemble"])
def test_the_consensus_spans_members_that_differ(name, fit_of):
    discovery, trained = fit_of(name)
    first, second, *_ = variants = discovery.embedding.variants

    assert len(variants) == trained[0][0].ensemble.size
    assert not np.allclose(first, second, atol=0.01)
