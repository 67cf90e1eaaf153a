"""Reference sets, found in a folder that the user names and read when first needed."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from omicsnet.cohort.tables import read_names, read_numbers, read_table


@dataclass(frozen=True)
class EstimateSets:
    stromal: tuple[str, ...]
    immune: tuple[str, ...]
    common_genes: frozenset[str] | None


@dataclass(frozen=True, eq=False)
class Signature:
    matrix: pd.DataFrame
    mrna_content: pd.Series | None = None
    excluded_genes: frozenset[str] = frozenset()


@dataclass(frozen=True)
class References:
    """Each property is None, or empty, where the folder has no such set."""

    location: Path | None = None

    def _files(self, pattern: str) -> list[Path]:
        if self.location is None:
            return []
        root = Path(self.location)
        files = sorted(root.rglob("*")) if root.is_dir() else [root]
        return [p for p in files if p.is_file() and re.search(pattern, p.name, re.I)]

    def _gmt(self, path: Path) -> dict[str, tuple[str, ...]]:
        import gzip

        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
            return {r[0]: tuple(r[2:]) for r in (line.strip().split("\t") for line in lines)}

    def gene_positions(self, genome: str) -> pd.DataFrame | None:
        for path in self._files("grch37" if genome == "hg19" else "grch38"):
            t = pd.read_csv(path, sep="\t", dtype={"chr": str}).dropna(subset="symbol")
            t = t[t["chr"].str.len() < 3].drop_duplicates("symbol").set_index("symbol")
            return t.assign(chrom="chr" + t["chr"])[["chrom", "start", "end"]]
        return None

    @cached_property
    def coding_genes(self) -> frozenset[str] | None:
        for path in self._files("grch3"):
            t = pd.read_csv(path, sep="\t", dtype=str).query("biotype == 'protein_coding'")
            return frozenset(t["symbol"]) | frozenset(t["ensgene"])
        return None

    @cached_property
    def unreliable_probes(self) -> frozenset[str] | None:
        return None

    @cached_property
    def promoter_island_probes(self) -> pd.Series | None:
        return None

    @cached_property
    def probe_genes(self) -> pd.Series | None:
        return None

    @cached_property
    def gene_sets(self) -> dict[str, dict[str, tuple[str, ...]]]:
        return {p.name.split(".gmt")[0]: self._gmt(p) for p in self._files(r"^(?!SI_).*\.gmt")}

    @cached_property
    def drivers(self) -> pd.DataFrame | None:
        for path in self._files("compendium"):
            t = read_table(path)[["SYMBOL", "CANCER_TYPE", "ROLE"]]
            return t.set_axis(["gene", "cancer_type", "role"], axis=1)
        return None

    @cached_property
    def estimate(self) -> EstimateSets | None:
        for path in self._files("SI_geneset"):
            common = frozenset(read_table(self._files("common_genes")[0])["GeneSymbol"])
            return EstimateSets(*self._gmt(path).values(), common)
        return None

    @cached_property
    def signatures(self) -> dict[str, Signature]:
        for path in self._files("TIL10_signature"):
            content = read_table(self._files("scaling")[0], header=False).set_index(0)[1]
            out = frozenset(n for p in self._files("rmgenes|aberrant") for n in read_names(p))
            return {"TIL10": Signature(read_numbers(path), content.astype(float), out)}
        return {}
