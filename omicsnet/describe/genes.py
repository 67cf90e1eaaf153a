"""Layers seen as genes, and gene sets matched to them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import examples
from omicsnet.cohort.data import Cohort, Kind, Layer
from omicsnet.cohort.references import References
from omicsnet.describe.grouping import Grouping
from omicsnet.describe.results import with_gene
from omicsnet.stats.arrays import Ints

HOW_TO_GET = "run `omicsnet fetch reference out=DIR`, then set reference=DIR"
HOW_TO_MAP = "If the identifiers differ, add a gene table to the reference folder or a feature map."
# Below this share of a reference's genes, the two may be using different identifiers.
MISMATCH_SHARE = 0.05
_NAMED_BY_GENE: tuple[Kind, ...] = ("mrna", "lncrna", "protein", "cnv", "mutation")
_MIN_MEASURED_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Expression:
    """One layer's values by gene."""

    layer: Layer
    # Patients by gene symbols, on a log scale. A missing cell holds the gene's mean.
    values: pd.DataFrame
    # The layer's name for each column.
    features: pd.Index

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {gene.upper(): i for i, gene in enumerate(self.values.columns)}

    def find(self, genes: Iterable[str]) -> Ints:
        """Return each gene's column, ignoring case; -1 where it was not measured."""
        return np.array([self._positions.get(gene.upper(), -1) for gene in genes], dtype=int)

    def members(self, genes: Iterable[str]) -> Ints:
        """Return the columns of those genes that were measured."""
        found = self.find(genes)
        return np.unique(found[found >= 0])

    def contrast_names(self, wanted: Iterable[str]) -> str:
        """Show both kinds of identifier, so that a mismatch is plain to see."""
        return (
            f"Compare the names in {self.layer.name} ({examples(self.values.columns)}) "
            f"with the reference's ({examples(wanted)}). {HOW_TO_MAP}"
        )


def first_layer(cohort: Cohort, grouping: Grouping, *kinds: Kind) -> Layer | None:
    """Return the first layer, of the earliest of `kinds`, that any of these patients has."""
    layers = (layer for kind in kinds for layer in cohort.layers.values() if layer.kind == kind)
    return next((one for one in layers if one.patients.isin(grouping.labels.index).any()), None)


def gene_symbols(layer: Layer) -> pd.Series:
    """Return a gene for each feature that has one. An antibody's name is never taken for a gene."""
    features = layer.values.columns
    symbols = pd.Series(features if layer.kind in _NAMED_BY_GENE else None, features, dtype=object)
    if layer.feature_map is not None:
        mapped = layer.feature_map[~layer.feature_map.index.duplicated()].reindex(features)
        symbols = mapped.where(mapped.notna(), symbols)
    return symbols.dropna()


def has_probes(layer: Layer) -> bool:
    return layer.kind == "methylation" and bool(layer.values.columns.str.match(r"cg\d").any())


def feature_genes(layer: Layer, references: References) -> pd.Series:
    """Return genes by feature, with those of methylation probes; a probe may have several."""
    symbols = gene_symbols(layer)
    if symbols.empty and has_probes(layer) and (genes := references.probe_genes) is not None:
        return genes[genes.index.isin(layer.values.columns)]
    return symbols


def first_genes(layer: Layer, features: pd.Index, references: References) -> pd.Series:
    """Return one gene for each of `features`, empty where it has none."""
    genes = feature_genes(layer, references)
    return genes[~genes.index.duplicated()].reindex(features).fillna("")


def feature_labels(layer: Layer, features: pd.Index, references: References) -> dict[str, str]:
    """Name each of `features` with its first gene, where it has one."""
    genes = first_genes(layer, features, references)
    return {feature: with_gene(feature, gene) for feature, gene in genes.items()}


def gene_expression(cohort: Cohort, grouping: Grouping) -> Expression | None:
    """Return mRNA, or else protein, by gene. Of a gene's features, the most abundant stands."""
    layer = first_layer(cohort, grouping, "mrna", "protein")
    if layer is None:
        return None
    values, rows = layer.analysed, grouping.rows(layer.patients)
    pooled = grouping.moments(values).pooled()
    means = pd.Series(pooled.means[0], values.columns)
    usable = means[pooled.counts[0] >= _MIN_MEASURED_SHARE * len(rows)]
    symbols = gene_symbols(layer)[usable.sort_values(ascending=False, kind="stable").index]
    symbols = symbols[~symbols.str.upper().duplicated()].sort_values()
    if symbols.empty:
        return None
    cells = values.to_numpy()[np.ix_(rows, values.columns.get_indexer(symbols.index))]
    np.copyto(cells, means[symbols.index].to_numpy(), where=np.isnan(cells))
    frame = pd.DataFrame(cells, layer.patients[rows], symbols.to_numpy(), copy=False)
    return Expression(layer, frame, symbols.index)
