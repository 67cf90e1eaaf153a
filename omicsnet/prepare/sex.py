"""Features of the X and Y chromosomes, which would make women and men two subtypes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from omicsnet.cohort.data import EXPRESSION_KINDS, Cohort, Layer
from omicsnet.cohort.references import References
from omicsnet.cohort.sex_genes import Y_MARKERS, names_sex_feature
from omicsnet.stats.groups import group_moments

# In SDs between the sexes. Autosomal features seldom reach 1, even where a subtype favours a sex.
_FOLLOWS_SEX = 2
# With only a few of one sex, some of thousands of features pass that by chance, but not this.
_STANDARD_ERRORS = 6


def on_sex_chromosomes(layer: Layer, features: pd.Index, references: References) -> pd.Index:
    """Return the features that are known by name, or by the gene table, to lie on X or Y."""
    known: set[str] = set()
    if layer.kind != "methylation" and (genes := references.genes) is not None:
        on_either = genes["chrom"].isin(("chrX", "chrY"))
        known.update(
            genes.loc[on_either, "symbol"].dropna(), genes.loc[on_either, "ensembl"].dropna()
        )
    # An antibody's name is not a gene: only its map can say where it lies.
    found = [] if layer.kind == "rppa" else _among(features, known)
    if (genes_of := layer.feature_map) is not None:
        found += genes_of.index[genes_of.isin(_among(genes_of.unique(), known))].tolist()
    return features[features.isin(found)]


def _among(names: Iterable[str], known: set[str]) -> list[str]:
    return [name for name in names if name in known or names_sex_feature(name)]


def following_sex(values: pd.DataFrame, sex: pd.Series | None) -> pd.Index:
    """Return the features that tell the sexes apart, as X's methylation probes do."""
    if sex is None:
        return values.columns[:0]
    known = sex.reindex(values.index).dropna()
    common = known.value_counts().head(2)
    if len(common) < 2:
        return values.columns[:0]
    known = known[known.isin(common.index)]
    moments = group_moments(values.loc[known.index].to_numpy(), pd.factorize(known)[0], groups=2)
    difference = np.abs(moments.means[0] - moments.means[1])
    by_chance = _STANDARD_ERRORS * np.sqrt((1 / np.maximum(moments.counts, 1)).sum(axis=0))
    limit = np.maximum(_FOLLOWS_SEX, by_chance) * np.sqrt(moments.variance)
    return values.columns[difference > limit]


def sex_of(cohort: Cohort) -> pd.Series | None:
    """Return the clinical column, or else what the expression of Y shows; None if neither tells."""
    if "sex" in cohort.clinical and cohort.clinical["sex"].nunique() > 1:
        return cohort.clinical["sex"]
    for layer in cohort.layers.values():
        markers = layer.values.columns.intersection(list(Y_MARKERS))
        if layer.kind in (*EXPRESSION_KINDS, "protein") and len(markers) > 1:
            level = layer.analysed[markers].mean(axis=1).dropna()
            male = level > level.quantile([0.05, 0.95]).mean()
            within = (level - level.groupby(male).transform("mean")).std()
            # Cutting one normal distribution in two puts the halves 2.7 SDs apart.
            if level[male].mean() - level[~male].mean() > 2 * _FOLLOWS_SEX * within:
                return male.map({True: "male", False: "female"}).rename("sex")
    return None
