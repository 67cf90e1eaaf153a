import numpy as np
import pandas as pd
import pytest

import omicsnet
from omicsnet.errors import InputError

GENES = [f"G{n}" for n in range(60)]
FEATURES = {
    "mrna": GENES,
    "methylation": [f"cg{n:08}" for n in range(40)],
    "rppa": ["G0", "G1", "TTF1", *(f"antibody{n}" for n in range(20))],
}


def widths(tmp_path, names, features=FEATURES, **settings):
    random, patients = np.random.default_rng(0), [f"patient{n}" for n in range(30)]
    tables = {
        n: pd.DataFrame(random.normal(size=(30, len(f))), patients, f) for n, f in features.items()
    }
    (tmp_path / "list.txt").write_text("\n".join(names))
    run = omicsnet.fit_subtypes(
        tables, features=tmp_path / "list.txt", autoencoder="pca", stop_after="embed", **settings
    )
    transforms = run.results.discovery.embedding.embedder.transforms
    return [len(transform.features) for transform in transforms.values()]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (GENES[:30], [30, 40, 23]),
        ([*GENES[5:30], "TTF1", "KRT5", "KRT7"], [25, 40, 23]),
        ([*GENES[5:30], "cg00000001_TC21", "cg00000002"], [25, 2, 23]),
    ],
)
def test_a_list_cuts_no_layer_that_only_happens_to_share_a_name(tmp_path, names, expected):
    assert widths(tmp_path, names) == expected


def test_a_list_that_fits_two_layers_needs_features_in(tmp_path):
    features = {"mrna": GENES[:50], "cnv": GENES}

    with pytest.raises(InputError, match=r"30 of mrna and 30 of cnv.*features_in=\[mrna\]"):
        widths(tmp_path, GENES[:30], features)
    assert widths(tmp_path, GENES[:30], features, features_in=["mrna"]) == [30, 60]
