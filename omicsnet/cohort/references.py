"""Reference sets, found in a folder that the user names and read when first needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd


@dataclass(frozen=True)
class References:
    """Each property is None, or empty, where the folder has no such set."""

    location: Path | None = None

    @cached_property
    def coding_genes(self) -> frozenset[str] | None:
        """Symbols and Ensembl identifiers of protein-coding genes."""
        return None

    @cached_property
    def unreliable_probes(self) -> frozenset[str] | None:
        """Methylation probes on X or Y, on a SNP, or cross-reactive."""
        return None

    @cached_property
    def promoter_island_probes(self) -> pd.Series | None:
        """Genes, indexed by their island probes within 1,500 bp upstream of the start."""
        return None
