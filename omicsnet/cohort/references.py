"""Reference sets, found in a folder that the user names and read when first needed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from omicsnet.cohort.data import Genome
from omicsnet.cohort.formats import annotations
from omicsnet.cohort.formats.seg import named_genome
from omicsnet.cohort.formats.table import read_numbers
from omicsnet.cohort.naming import has_table_extension
from omicsnet.cohort.paths import user_path
from omicsnet.cohort.tables import open_sheet, read_columns, read_names
from omicsnet.cohort.tables.sheets import Sheet
from omicsnet.errors import InputError

_GMT = r"\.gmt(\.gz)?$"
_ESTIMATE = r"^SI_geneset.*\.gmt"
_SIGNATURE = r"signature|sig_?matrix|^lm22"
_PROBE_LISTS = r"cross.?react|non.?specific|mask"
_DRIVERS = r"compendium_cancer_genes|(?<!unfiltered_)driver|census"
_NAMED = "|".join(
    (_GMT, _SIGNATURE, _PROBE_LISTS, _DRIVERS, "snp|common_genes|^til10|readme|licen")
)


@dataclass(frozen=True)
class EstimateSets:
    """The gene sets of ESTIMATE."""

    stromal: tuple[str, ...]
    immune: tuple[str, ...]
    # The genes that are ranked; None ranks all.
    common_genes: frozenset[str] | None


@dataclass(frozen=True, eq=False)
class SignatureMatrix:
    """The expression of pure cell types, for deconvolution."""

    # Genes by cell types, on a linear scale.
    matrix: pd.DataFrame
    # Genes that the signature's authors leave out for tumours.
    excluded_genes: frozenset[str] = frozenset()


@dataclass(frozen=True)
class References:
    """Each property is None, or empty, where the folder or file has no such set."""

    location: Path | None = None

    @cached_property
    def _files(self) -> list[Path]:
        if self.location is None:
            return []
        root = user_path(self.location)
        if not root.exists():
            raise InputError(
                f"reference={root} does not exist. `omicsnet fetch reference` makes one."
            )
        paths = sorted(root.rglob("*")) if root.is_dir() else [root]
        return [path for path in paths if path.is_file() and not path.name.startswith(".")]

    def _named(self, pattern: str) -> list[Path]:
        return [path for path in self._files if re.search(pattern, path.name, re.IGNORECASE)]

    def _tables(self, pattern: str) -> list[Path]:
        gene_sets = self._named(_GMT)
        return [p for p in self._named(pattern) if has_table_extension(p) and p not in gene_sets]

    def _headed(self, test: Callable[[Sheet], bool]) -> list[Path]:
        """Find tables by their columns, whatever they are called."""
        named = self._named(_NAMED)
        return [path for path in self._tables("") if path not in named and test(open_sheet(path))]

    @cached_property
    def _gene_tables(self) -> list[tuple[Genome | None, pd.DataFrame]]:
        """Each table with the genome that its name gives, newest first."""
        paths = {*self._named(r"\.gtf(\.gz)?$"), *self._headed(annotations.is_gene_table)}
        ordered = sorted(paths, key=lambda path: (named_genome(path.name) == "hg19", path))
        return [(named_genome(path.name), annotations.read_genes(path)) for path in ordered]

    @cached_property
    def genes(self) -> pd.DataFrame | None:
        """ensembl, entrez, symbol, chrom, start, end and biotype, from every gene table."""
        tables = [table for _, table in self._gene_tables]
        return pd.concat(tables, ignore_index=True) if tables else None

    def gene_positions(self, genome: Genome) -> pd.DataFrame | None:
        """Return chrom, start and end by symbol. A table that names no genome serves for any."""
        tables = [t for wanted in (genome, None) for on, t in self._gene_tables if on == wanted]
        if not tables:
            return None
        genes = tables[0][["symbol", "chrom", "start", "end"]].dropna()
        genes = genes[genes["chrom"].isin([f"chr{name}" for name in (*range(1, 23), "X", "Y")])]
        return genes.drop_duplicates("symbol").set_index("symbol") if len(genes) else None

    def _genes_of_type(self, pattern: str) -> frozenset[str] | None:
        if self.genes is None or self.genes["biotype"].isna().all():
            return None
        genes = self.genes[self.genes["biotype"].str.fullmatch(pattern, na=False)]
        return frozenset(genes[["ensembl", "entrez", "symbol"]].stack().dropna())

    @cached_property
    def coding_genes(self) -> frozenset[str] | None:
        """Symbols, and Ensembl and Entrez identifiers, of protein-coding genes."""
        return self._genes_of_type(annotations.BIOTYPES["coding"])

    @cached_property
    def lncrna_genes(self) -> frozenset[str] | None:
        """The same for long non-coding RNAs that no table calls coding."""
        genes = self._genes_of_type(annotations.BIOTYPES["lncrna"])
        return genes and genes - (self.coding_genes or frozenset())

    @cached_property
    def _probes(self) -> pd.DataFrame | None:
        paths = self._headed(annotations.is_probe_annotation)
        tables = [annotations.read_probes(open_sheet(path)) for path in paths]
        return pd.concat(tables, ignore_index=True) if tables else None

    @cached_property
    def unreliable_probes(self) -> frozenset[str] | None:
        """Methylation probes on X or Y, on a SNP, or cross-reactive."""
        lists = self._tables(_PROBE_LISTS)
        tables = [annotations.read_probes(open_sheet(path)) for path in self._tables("snp")]
        tables += [] if self._probes is None else [self._probes]
        probes = {probe for path in lists for probe in annotations.read_probe_list(path)}
        for table in tables:
            on_snp = table["cpg_snp"].notna() | table["extension_snp"].notna()
            probes.update(table["probe"][on_snp | table["chrom"].isin(("X", "Y", "chrX", "chrY"))])
        return frozenset(probes) if lists or tables else None

    @cached_property
    def promoter_island_probes(self) -> pd.Series | None:
        """Genes, indexed by their island probes within 1,500 bp upstream of the start."""
        return None if self._probes is None else annotations.promoter_genes(self._probes)

    @cached_property
    def probe_genes(self) -> pd.Series | None:
        """Genes, indexed by probe."""
        if self._probes is None:
            return None
        return annotations.gene_lists(self._probes.set_index("probe")["gene"])

    @cached_property
    def gene_sets(self) -> dict[str, dict[str, tuple[str, ...]]]:
        """By GMT file: the genes of each set."""
        paths = [path for path in self._named(_GMT) if path not in self._named(_ESTIMATE)]
        return {
            re.sub(_GMT, "", path.name, flags=re.I): annotations.read_gmt(path) for path in paths
        }

    @cached_property
    def drivers(self) -> pd.DataFrame | None:
        """Driver genes: `gene`, and `cancer_type` and `role` where the table has them."""
        tables = [annotations.read_drivers(path) for path in self._tables(_DRIVERS)]
        return pd.concat(tables, ignore_index=True) if tables else None

    @cached_property
    def estimate(self) -> EstimateSets | None:
        if not (paths := self._named(_ESTIMATE)):
            return None
        sets = {name[:6].lower(): genes for name, genes in annotations.read_gmt(paths[0]).items()}
        if not {"stroma", "immune"} <= set(sets):
            raise InputError(f"{paths[0]} lacks ESTIMATE's StromalSignature or ImmuneSignature.")
        common = [
            gene
            for path in self._tables("common_genes")
            for gene in read_columns(open_sheet(path), gene=("genesymbol",))["gene"].dropna()
        ]
        return EstimateSets(sets["stroma"], sets["immune"], frozenset(common) or None)

    @cached_property
    def signatures(self) -> dict[str, SignatureMatrix]:
        """Expression signatures of cell types, by file name."""
        found = {}
        for path in self._tables(_SIGNATURE):
            name = (
                re.sub(r"[_.-]?signatures?$", "", path.name.split(".")[0], flags=re.I)
                or "signature"
            )
            lists = self._tables(rf"^{re.escape(name)}.*(rmgenes|aberrant)")
            excluded = frozenset(gene for listed in lists for gene in read_names(listed))
            found[name] = SignatureMatrix(read_numbers(path), excluded)
        return found
