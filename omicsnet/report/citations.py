"""The literature that the Methods cite."""

import re
from collections.abc import Collection

_REFERENCES = {
    "calinski": "Caliński T, Harabasz J. A dendrite method for cluster analysis. Commun Stat "
    "3:1-27 (1974). doi:10.1080/03610927408827101",
    "cca": "Kettenring JR. Canonical analysis of several sets of variables. Biometrika 58:433-451 "
    "(1971). doi:10.1093/biomet/58.3.433",
    "cibersort": "Newman AM et al. Robust enumeration of cell subsets from tissue expression "
    "profiles. Nat Methods 12:453-457 (2015). doi:10.1038/nmeth.3337",
    "consensus": "Monti S et al. Consensus clustering: a resampling-based method for class "
    "discovery and visualization of gene expression microarray data. Mach Learn 52:91-118 (2003). "
    "doi:10.1023/A:1023949509487",
    "cox": "Cox DR. Regression models and life-tables. J R Stat Soc B 34:187-220 (1972). "
    "doi:10.1111/j.2517-6161.1972.tb00899.x",
    "cramer": "Bergsma W. A bias-correction for Cramér's V and Tschuprow's T. J Korean Stat Soc "
    "42:323-328 (2013). doi:10.1016/j.jkss.2012.10.002",
    "estimate": "Yoshihara K et al. Inferring tumour purity and stromal and immune cell admixture "
    "from expression data. Nat Commun 4:2612 (2013). doi:10.1038/ncomms3612",
    "fdr": "Benjamini Y, Hochberg Y. Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. J R Stat Soc B 57:289-300 (1995). "
    "doi:10.1111/j.2517-6161.1995.tb02031.x",
    "gsea": "Subramanian A et al. Gene set enrichment analysis: a knowledge-based approach for "
    "interpreting genome-wide expression profiles. PNAS 102:15545-15550 (2005). "
    "doi:10.1073/pnas.0506580102",
    "harrell": "Harrell FE et al. Evaluating the yield of medical tests. JAMA 247:2543-2546 "
    "(1982). doi:10.1001/jama.1982.03320430047030",
    "in_group": "Kapp AV, Tibshirani R. Are clusters found in one dataset present in another "
    "dataset? Biostatistics 8:9-31 (2007). doi:10.1093/biostatistics/kxj029",
    "jaccard": "Hennig C. Cluster-wise assessment of cluster stability. Comput Stat Data Anal "
    "52:258-271 (2007). doi:10.1016/j.csda.2006.11.025",
    "kaplan": "Kaplan EL, Meier P. Nonparametric estimation from incomplete observations. J Am "
    "Stat Assoc 53:457-481 (1958). doi:10.1080/01621459.1958.10501452",
    "khadirnaikar": "Khadirnaikar S, Shukla S, Prasanna SRM. Machine learning based combination of "
    "multi-omics data for subgroup identification in non-small cell lung cancer. Sci Rep 13:4636 "
    "(2023). doi:10.1038/s41598-023-31426-w",
    "moderated": "Smyth GK. Linear models and empirical Bayes methods for assessing differential "
    "expression in microarray experiments. Stat Appl Genet Mol Biol 3:Article 3 (2004). "
    "doi:10.2202/1544-6115.1027",
    "pac": "Şenbabaoğlu Y, Michailidis G, Li JZ. Critical limitations of consensus clustering in "
    "class discovery. Sci Rep 4:6207 (2014). doi:10.1038/srep06207",
    "proportional": "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on "
    "weighted residuals. Biometrika 81:515-526 (1994). doi:10.1093/biomet/81.3.515",
    "rand": "Hubert L, Arabie P. Comparing partitions. J Classif 2:193-218 (1985). "
    "doi:10.1007/BF01908075",
    "rmst": "Royston P, Parmar MKB. Restricted mean survival time: an alternative to the hazard "
    "ratio for the design and analysis of randomized trials with a time-to-event outcome. BMC Med "
    "Res Methodol 13:152 (2013). doi:10.1186/1471-2288-13-152",
    "sequential": "Besag J, Clifford P. Sequential Monte Carlo p-values. Biometrika 78:301-304 "
    "(1991). doi:10.1093/biomet/78.2.301",
    "shap": "Lundberg SM et al. From local explanations to global understanding with explainable "
    "AI for trees. Nat Mach Intell 2:56-67 (2020). doi:10.1038/s42256-019-0138-9",
    "silhouette": "Rousseeuw PJ. Silhouettes: a graphical aid to the interpretation and validation "
    "of cluster analysis. J Comput Appl Math 20:53-65 (1987). doi:10.1016/0377-0427(87)90125-7",
    "ssgsea": "Barbie DA et al. Systematic RNA interference reveals that oncogenic KRAS-driven "
    "cancers require TBK1. Nature 462:108-112 (2009). doi:10.1038/nature08460",
    "takahashi": "Takahashi S et al. Predicting deep learning based multi-omics parallel "
    "integration survival subtypes in lung cancer using reverse phase protein array data. "
    "Biomolecules 10:1460 (2020). doi:10.3390/biom10101460",
}
_CITATION = re.compile(rf"\[({'|'.join(_REFERENCES)})\]")


def cite(paragraphs: Collection[str]) -> tuple[list[str], tuple[str, ...]]:
    """Number keys such as [cox] in order of first use, and list their references."""
    keys = list(dict.fromkeys(_CITATION.findall(" ".join(paragraphs))))
    numbered = [
        _CITATION.sub(lambda found: f"[{keys.index(found[1]) + 1}]", text) for text in paragraphs
    ]
    return numbered, tuple(_REFERENCES[key] for key in keys)
