"""The features that measure a gene: its transcript, probes, antibodies or cytoband."""

import re

import pandas as pd

from omicsnet.cohort.data import Genome, Layer
from omicsnet.cohort.references import References
from omicsnet.describe.copy_number import regions_of_genes
from omicsnet.describe.genes import feature_genes

# What follows a protein's name: a phosphorylated site, a cleavage, or the antibody's source.
_SUFFIX = re.compile(r"(_p[STY]\d|_cleaved|_active).*|-[A-Z]-(V|C|E|NA)$")
# The usual RPPA targets that are not known by their gene's symbol. These only find the rows that
# a user asks for, under both names; no statistic links layers through them.
_PROTEINS = """
    4E-BP1=EIF4EBP1 53BP1=TP53BP1 ACC=ACACA ACC1=ACACA Akt=AKT1,AKT2,AKT3 AMPK=PRKAA1
    AMPK-alpha=PRKAA1 Annexin-1=ANXA1 Annexin-I=ANXA1 Bak=BAK1 Bcl-xL=BCL2L1 Beclin=BECN1
    beta-Catenin=CTNNB1 Bim=BCL2L11 c-Jun=JUN c-Kit=KIT c-Met=MET c-Myc=MYC C-Raf=RAF1
    Caspase-3=CASP3 Caspase-7=CASP7 Caspase-8=CASP8 Caveolin-1=CAV1 CD20=MS4A1 CD31=PECAM1
    Chk1=CHEK1 Chk2=CHEK2 Claudin-7=CLDN7 COX-2=PTGS2 Cyclin-B1=CCNB1 Cyclin-D1=CCND1
    Cyclin-E1=CCNE1 Cyclin-E2=CCNE2 E-Cadherin=CDH1 ER-alpha=ESR1 ERK2=MAPK1 FAK=PTK2
    Fibronectin=FN1 FOXO3a=FOXO3 HER2=ERBB2 HER3=ERBB3 Heregulin=NRG1 IGF-1R-beta=IGF1R
    Ku80=XRCC5 LKB1=STK11 MAPK=MAPK1,MAPK3 MEK1=MAP2K1 N-Cadherin=CDH2 Napsin-A=NAPSA
    NF-kB-p65=RELA Nrf2=NFE2L2 P-Cadherin=CDH3 p16-INK4a=CDKN2A p21=CDKN1A p27=CDKN1B p53=TP53
    p63=TP63 p70S6K=RPS6KB1 PAI-1=SERPINE1 PD-L1=CD274 PDK1=PDPK1 PI3K-p110-alpha=PIK3CA
    PI3K-p85=PIK3R1 PKC-alpha=PRKCA PR=PGR PRAS40=AKT1S1 Rb=RB1 S6=RPS6 STAT5-alpha=STAT5A
    Stathmin=STMN1 TAZ=WWTR1 TTF1=NKX2-1 Tuberin=TSC2 VEGFR2=KDR YAP=YAP1 YB-1=YBX1
"""


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).upper()


def _antibody_genes(antibodies: pd.Index) -> pd.Series:
    entries = (entry.split("=") for entry in _PROTEINS.split())
    known = {_letters(protein): genes.split(",") for protein, genes in entries}
    targets = (_letters(_SUFFIX.sub("", antibody)) for antibody in antibodies)
    return pd.Series([known.get(target, [target]) for target in targets], antibodies).explode()


def features_of_genes(
    names: list[str], layer: Layer, references: References, genome: Genome
) -> dict[str, list[str]]:
    """Return the layer's features for each name, which is a gene's or a feature's, in any case."""
    features = layer.values.columns
    links = [features.to_series(), feature_genes(layer, references)]
    if layer.kind == "rppa" and layer.feature_map is None:
        links.append(_antibody_genes(features))
    if layer.kind == "cnv":
        links.append(regions_of_genes(names, layer, references, genome))
    genes = pd.concat(links).str.upper()
    return {name: list(genes.index[genes == name.upper()].unique()) for name in names}
