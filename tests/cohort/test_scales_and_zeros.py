"""Depth, logarithms, and zeros that were never measured."""

import numpy as np
import pandas as pd
import pytest

from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.summary import check

PATIENTS = [f"P{n}" for n in range(60)]


def table(cells):
    return pd.DataFrame(cells, PATIENTS, [f"G{n}" for n in range(cells.shape[1])])


def amounts(mean=6, spread=2, noise=0.4):
    random = np.random.default_rng(0)
    return table(np.exp(random.normal(mean, spread, 400) + random.normal(0, noise, (60, 400))))


def layer(folder, name, values):
    values.rename_axis("sample").to_csv(folder / name)
    (found,) = read_cohort(folder).layers.values()
    return found


TWO_DEPTHS = np.tile([1, 3], 30)[:, None]


@pytest.mark.parametrize(
    ("name", "values", "scale"),
    [
        ("mrna.csv", amounts() * TWO_DEPTHS, "counts"),
        ("salmon.merged.gene_counts.csv", amounts(), "counts"),
        ("mrna.csv", amounts().round(2).mask(amounts(noise=0) < 400, amounts().round()), "counts"),
        ("mrna.csv", amounts(), "linear"),
        ("mrna.csv", amounts().round(1), "linear"),
        ("normalized_counts.csv", amounts(), "linear"),
        ("protein.csv", amounts(mean=17).round(), "linear"),
        ("protein.csv", amounts(mean=2).round(), "counts"),
        ("protein.csv", amounts(mean=0, spread=0.1, noise=0.5), "linear"),
        ("mrna.csv", np.log2(amounts(mean=0, noise=1) + 1), "log"),
        ("metabolites.csv", amounts(), "linear"),
    ],
)
def test_the_scale_follows_the_name_and_the_values(tmp_path, name, values, scale):
    assert layer(tmp_path, name, values).scale == scale


def test_estimated_counts_are_corrected_for_depth(tmp_path):
    expected = np.log2(amounts().div(amounts().sum(axis=1), axis=0) * 1e6 + 1)

    found = layer(tmp_path, "mrna.csv", amounts() * TWO_DEPTHS).analysed

    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "values", "scale", "doubted"),
    [
        ("protein", amounts(mean=12), "log", True),
        ("protein", amounts(mean=0, spread=0.1, noise=0.5), "log", True),
        ("mrna", np.log2(amounts() + 1), "counts", True),
        ("methylation", 1 / (1 + amounts(mean=0)), "mvalue", True),
        ("mrna", np.log2(amounts() + 1), "log", False),
        ("mrna", amounts(), "counts", False),
        ("methylation", np.log2(amounts(mean=0)), "mvalue", False),
    ],
)
def test_a_declared_scale_is_kept_but_checked(tmp_path, kind, values, scale, doubted):
    (tmp_path / "cohort.yaml").write_text(f"layers: {{{kind}: {{scale: {scale}}}}}")

    assert layer(tmp_path, f"{kind}.csv", values).scale == scale
    assert ("scale" in [finding.topic for finding in check(tmp_path).findings]) == doubted


@pytest.mark.parametrize("logged", [False, True])
@pytest.mark.parametrize("where", ["anywhere", "low"])
@pytest.mark.parametrize("name", ["protein.csv", "metabolomics.csv"])
def test_a_zero_among_intensities_is_missing(tmp_path, name, where, logged):
    values = amounts(mean=17)
    chance = np.random.default_rng(1).random(values.shape) < 0.1
    lost = chance if where == "anywhere" else values < values.stack().quantile(0.1)

    found = layer(tmp_path, name, (np.log2(values) if logged else values).mask(lost, 0))

    np.testing.assert_array_equal(found.values.isna(), lost)


def counts(depth=1, mean=3):
    return table(np.random.default_rng(1).poisson(amounts(mean=mean) * depth))


@pytest.mark.parametrize(
    "values",
    [np.log2(amounts() + 1), 1 / (1 + amounts(mean=0)), np.log(amounts(mean=0)), counts(mean=8)],
    ids=["log", "beta", "centred", "counts"],
)
def test_blocks_of_zeros_from_a_merge_are_missing(values):
    lost = np.zeros(values.shape, bool)
    lost[:20, :100] = lost[20:35, 60:130] = True
    name = "methylation" if values.max(axis=None) < 1 else "mrna"

    found = read_cohort({name: values.mask(lost, 0).rename_axis("sample")}).layers[name]

    np.testing.assert_array_equal(found.values.isna(), lost)
    # The other features do not show who lacked the block.
    level = found.analysed.iloc[:, 130:].mean(axis=1)
    assert abs(level[:20].mean() - level[35:].mean()) < 0.1


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("mrna", counts()),
        ("mrna", counts(np.tile([10, 0.02], 30)[:, None])),
        ("protein", counts()),
        ("cnv", table(np.repeat(np.random.default_rng(0).integers(-1, 2, (60, 8)), 50, axis=1))),
        (
            "image_scores",
            amounts(mean=3.5, spread=0, noise=0.3)
            .mul(TWO_DEPTHS > 1)
            .assign(a=1.5)
            .astype("float32"),
        ),
        (
            "mrna",
            counts(mean=8).assign(
                **{f"TTTY{n}": 900 * (TWO_DEPTHS[:, 0] > 1) for n in range(1, 13)}
            ),
        ),
    ],
    ids=["counts", "shallow", "spectral counts", "arms", "negative stains", "Y in women"],
)
def test_real_zeros_stay(name, values):
    found = read_cohort({name: values.rename_axis("sample")}).layers[name]

    np.testing.assert_array_equal(found.values, values)


def test_a_patient_with_only_zeros_lacks_the_layer():
    values = np.log2(amounts() + 1).mul(np.arange(60) > 1, axis=0)

    assert list(read_cohort({"mrna": values.rename_axis("sample")}).patients) == sorted(
        PATIENTS[2:]
    )
