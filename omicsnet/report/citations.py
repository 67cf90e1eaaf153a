"""The literature that the methods paragraph cites."""

import re

_REFERENCES = {
    "calinski": "Caliński T, Harabasz J. A dendrite method for cluster analysis. "
    "Commun Stat 3:1-27 (1974).",
    "cibersort": "Newman AM et al. Robust enumeration of cell subsets from tissue expression "
    "profiles. Nat Methods 12:453-457 (2015).",
    "consensus": "Monti S et al. Consensus clustering: a resampling-based method for class "
    "discovery and visualization of gene expression microarray data. Mach Learn 52:91-118 (2003).",
    "cox": "Cox DR. Regression models and life-tables. J R Stat Soc B 34:187-220 (1972).",
    "estimate": "Yoshihara K et al. Inferring tumour purity and stromal and immune cell admixture "
    "from expression data. Nat Commun 4:2612 (2013).",
    "fdr": "Benjamini Y, Hochberg Y. Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. J R Stat Soc B 57:289-300 (1995).",
    "gsea": "Subramanian A et al. Gene set enrichment analysis: a knowledge-based approach for "
    "interpreting genome-wide expression profiles. PNAS 102:15545-15550 (2005).",
    "in_group": "Kapp AV, Tibshirani R. Are clusters found in one dataset present in another "
    "dataset? Biostatistics 8:9-31 (2007).",
    "kaplan": "Kaplan EL, Meier P. Nonparametric estimation from incomplete observations. "
    "J Am Stat Assoc 53:457-481 (1958).",
    "khadirnaikar": "Khadirnaikar S, Shukla S, Prasanna SRM. Machine learning based combination "
    "of multi-omics data for subgroup identification in non-small cell lung cancer. "
    "Sci Rep 13:4636 (2023).",
    "pac": "Şenbabaoğlu Y, Michailidis G, Li JZ. Critical limitations of consensus clustering in "
    "class discovery. Sci Rep 4:6207 (2014).",
    "rand": "Hubert L, Arabie P. Comparing partitions. J Classif 2:193-218 (1985).",
    "shap": "Lundberg SM et al. From local explanations to global understanding with explainable "
    "AI for trees. Nat Mach Intell 2:56-67 (2020).",
    "silhouette": "Rousseeuw PJ. Silhouettes: a graphical aid to the interpretation and validation "
    "of cluster analysis. J Comput Appl Math 20:53-65 (1987).",
    "takahashi": "Takahashi S et al. Predicting deep learning based multi-omics parallel "
    "integration survival subtypes in lung cancer using reverse phase protein array data. "
    "Biomolecules 10:1460 (2020).",
}
_CITATION = re.compile(rf"\[({'|'.join(_REFERENCES)})\]")


def cite(text: str) -> tuple[str, tuple[str, ...]]:
    """Number keys such as [cox] in order of first use, and list their references."""
    keys = list(dict.fromkeys(_CITATION.findall(text)))
    numbered = _CITATION.sub(lambda found: f"[{keys.index(found[1]) + 1}]", text)
    return numbered, tuple(_REFERENCES[key] for key in keys)
