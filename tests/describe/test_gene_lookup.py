import numpy as np
import pandas as pd

from omicsnet.cohort.data import Layer
from omicsnet.cohort.references import References
from omicsnet.describe.gene_lookup import features_of_genes


def layer(kind, features, **options):
    return Layer(kind, kind, pd.DataFrame(np.float32(0), ["P1"], features), "log", **options)


def test_an_antibody_is_found_by_its_gene_and_by_no_longer_name():
    rppa = layer("rppa", ["TTF1", "HER2_pY1248-R-V", "EGFR_pY1068", "p53", "53BP1", "B-Raf"])

    found = features_of_genes(
        ["NKX2-1", "erbb2", "TP53", "BRAF", "EGF"], rppa, References(), "hg19"
    )

    assert list(found.values()) == [["TTF1"], ["HER2_pY1248-R-V"], ["p53"], ["B-Raf"], []]


def test_a_layers_own_feature_map_replaces_the_usual_names():
    rppa = layer("rppa", ["HER2", "Ab7"], feature_map=pd.Series({"Ab7": "ERBB2"}))

    assert features_of_genes(["ERBB2"], rppa, References(), "hg19") == {"ERBB2": ["Ab7"]}


def test_the_usual_names_agree_with_firehoses_annotation(shared_data):
    path = shared_data / "formats/firehose/READ.RPPA_AnnotateWithGene.txt"
    genes, antibodies = pd.read_csv(path, sep="\t").iloc[:, 0].str.split("|", expand=True).T.values
    symbols = sorted({gene for listed in genes for gene in listed.split()})

    found = features_of_genes(symbols, layer("rppa", antibodies), References(), "hg19")

    links = {(gene, antibody) for gene, features in found.items() for antibody in features}
    known = {(g, a) for listed, a in zip(genes, antibodies, strict=True) for g in listed.split()}
    assert links <= known
    assert len(links) > 0.75 * len(known)


def test_a_gene_is_found_in_the_narrowest_region_that_holds_it(shared_data):
    cnv = layer("cnv", ["17q", "Amp 17q12", "17q11.2", "9p", "19p13.3"])
    references = References(shared_data / "reference/genes")

    found = features_of_genes(["ERBB2", "CDKN2A", "MYC"], cnv, references, "hg19")

    assert found == {"ERBB2": ["Amp 17q12"], "CDKN2A": ["9p"], "MYC": []}
