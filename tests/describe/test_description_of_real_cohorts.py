from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from omicsnet.cohort.data import Cohort, Layer
from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References
from omicsnet.describe.results import Unavailable
from omicsnet.describe.subtypes import describe_subtypes
from omicsnet.settings.describe import DescribeSettings


@pytest.fixture(scope="module")
def references(shared_data):
    return References(shared_data / "reference")


@pytest.fixture(scope="module")
def lung(shared_data):
    return read_cohort(shared_data / "lung")


@pytest.fixture(scope="module")
def by_histology(lung, references):
    return describe_subtypes(lung, lung.clinical["histology"], DescribeSettings(), references)


def describe_mrna(values, references, scale="log"):
    cohort = Cohort({"mrna": Layer("mrna", "mrna", values, scale)})
    return describe_subtypes(cohort, pd.Series("C1", values.index), DescribeSettings(), references)


def test_lung_histologies_have_their_known_features(by_histology):
    adeno, squamous = by_histology.top_markers["LUAD"], by_histology.top_markers["LUSC"]

    assert {"KRAS", "STK11", "EGFR"} <= set(adeno["mutation"][:5])
    assert squamous["mutation"][0] == "TP53"
    assert "3q26.33 gain" in squamous["cnv"][:5]
    assert "TP63" in squamous["mrna"][:5]
    assert "hsa-mir-205" in squamous["mirna"][:5]


def test_segments_agree_with_gene_calls(shared_data, lung, by_histology):
    segments = pd.read_csv(shared_data / "lung/extra/cnv_segments_hg19.seg.gz", sep="\t")
    segments.columns = ["sample", "chrom", "start", "end", "probes", "value"]
    segments["chrom"] = "chr" + segments["chrom"].astype(str).replace("23", "X")
    cohort = replace(lung.select(["rppa"]), segments=segments)

    found = describe_subtypes(cohort, lung.clinical["histology"], DescribeSettings(), References())

    def differences(description):
        table = description.copy_number.table.query("subtype == 'LUSC'")
        return table.set_index(["region", "change"]).eval("frequency - frequency_rest")

    assert "3q26.33 gain" in found.top_markers["LUSC"]["cnv"][:5]
    assert differences(found).corr(differences(by_histology)) > 0.8


def test_a_gene_panel_gets_no_microenvironment_scores_and_is_told_why(by_histology):
    assert "needs 71 of its 141 genes (50%)" in by_histology.estimate.reason
    assert "describe.fractions" in by_histology.cell_fractions.reason


def test_every_analysis_runs_on_genome_wide_expression(shared_data, references):
    cohort = read_cohort(shared_data / "tcga_acc")

    found = describe_subtypes(cohort, cohort.clinical["subtype"], DescribeSettings(), references)

    assert not [f.name for f in fields(found) if isinstance(getattr(found, f.name), Unavailable)]
    proliferation = found.gsea.table.query("gene_set == 'HALLMARK_G2M_CHECKPOINT' and significant")
    assert proliferation.set_index("subtype").loc["COC1", "nes"] < -2


def test_estimate_matches_the_original(shared_data, references):
    folder = shared_data / "reference" / "estimate"
    values = pd.read_csv(folder / "sample_input.txt.gz", sep="\t").T
    expected = pd.read_csv(folder / "sample_estimate.gct", sep="\t", skiprows=2).iloc[:, 2:].T

    scores = describe_mrna(values, references).estimate.values

    assert_allclose(scores, expected, atol=1e-6, rtol=0)


def test_z_scores_get_no_estimate_scores(shared_data, references):
    values = pd.read_csv(shared_data / "reference/estimate/sample_input.txt.gz", sep="\t").T

    found = describe_mrna((values - values.mean()) / values.std(), references)

    assert "centred" in found.estimate.reason


def test_deconvolution_recovers_known_mixtures(references):
    rng = np.random.default_rng(0)
    (signature,) = (one.matrix for one in references.signatures.values())
    truth = rng.dirichlet(np.ones(signature.shape[1]), 50)
    mixed = truth @ signature.to_numpy().T * rng.lognormal(0, 0.1, (50, len(signature)))
    values = pd.DataFrame(mixed, [f"P{i}" for i in range(50)], signature.index)

    fractions = describe_mrna(values, references, "linear").cell_fractions.values

    assert np.corrcoef(fractions.to_numpy().ravel(), truth.ravel())[0, 1] >= 0.95
