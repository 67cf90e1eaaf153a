"""Readers for reference files: gene tables, probe annotations and gene sets."""

import re
from pathlib import Path

import pandas as pd

from omicsnet.cohort.cells import key, tidy
from omicsnet.cohort.formats.seg import chromosome
from omicsnet.cohort.naming import SUFFIX, without_suffixes
from omicsnet.cohort.tables import column_numbers, open_sheet, read_columns, read_names
from omicsnet.cohort.tables.files import open_text
from omicsnet.cohort.tables.sheets import Sheet
from omicsnet.errors import InputError

_GENE_COLUMNS = {
    "ensembl": ("ensgene", "ensembl", "gene_stable_id", "ensembl_gene_id", "gene_id"),
    "entrez": ("entrez", "entrez_id", "entrezgene_id", "ncbi_gene_formerly_entrezgene_id"),
    "symbol": ("symbol", "gene_name", "hgnc_symbol", "external_gene_name", "gene_symbol"),
    "chrom": ("chr", "chrom", "chromosome", "chromosome_name", "chromosome_scaffold_name"),
    "start": ("start", "start_position", "gene_start_bp"),
    "end": ("end", "end_position", "gene_end_bp"),
    "biotype": ("biotype", "gene_biotype", "gene_type"),
}
PROBE_COLUMNS = {
    "probe": ("probe", "ilmnid", "probeid", "probe_id", "targetid", "name"),
    "chrom": ("chrom", "chr"),
    "gene": ("gene", "ucsc_refgene_name"),
    "region": ("gene_region", "ucsc_refgene_group"),
    "island": ("relation_to_island", "relation_to_ucsc_cpg_island"),
    # A common SNP at the CpG, at the base that is extended, or within 10 bases (Illumina's own).
    "cpg_snp": ("cpg_rs", "probe_snps_10"),
    "extension_snp": ("sbe_rs",),
}
# Ensembl called long non-coding RNAs by several names until release 97.
BIOTYPES = {
    "coding": "protein_coding",
    "lncrna": r".*(?:lncRNA|lincRNA|antisense|sense_intronic|sense_overlapping|processed_transcript"
    r"|3prime_overlapping_nc[rR][nN][aA]).*",
}
_BETWEEN_GENES = re.compile(r"///|[;, ]")
_NO_GENE = frozenset(("", ".", "?", "---", "NA"))
_PROMOTER = ("TSS1500", "TSS200")


def read_gmt(path: Path) -> dict[str, tuple[str, ...]]:
    """Return the genes of each set. The second column is a description."""
    with open_text(path) as (lines, _):
        rows = [tidy(line.split("\t")) for line in lines if line.strip()]
    sets = {row[0]: tuple(dict.fromkeys(filter(None, row[2:]))) for row in rows if any(row[2:])}
    if not sets:
        raise InputError(
            f"{path} holds no gene sets. Each line of a GMT file has a name, a description and "
            "the genes, separated by tabs."
        )
    return sets


def read_genes(path: Path) -> pd.DataFrame:
    """Return ensembl, entrez, symbol, chrom, start, end and biotype from a table or a GTF."""
    if re.search(r"\.gtf(\.gz)?$", path.name, re.IGNORECASE):
        table = _read_gtf(path)
    else:
        table = read_columns(open_sheet(path), **_GENE_COLUMNS)
    chromosomes = {name: chromosome(name) for name in table["chrom"].dropna().unique()}
    return table.assign(
        ensembl=table["ensembl"].replace(SUFFIX, r"\1", regex=True),
        chrom=table["chrom"].map(chromosomes),
        start=column_numbers(str(path), table["start"]),
        end=column_numbers(str(path), table["end"]),
    )


def _read_gtf(path: Path) -> pd.DataFrame:
    records = {}
    with open_text(path) as (lines, _):
        for number, line in enumerate(lines, 1):
            if "\tgene\t" in line and len(cells := line.split("\t")) == 9:
                tags = dict(re.findall(r'(\w+) "([^"]*)"', cells[8]))
                biotype = tags.get("gene_biotype") or tags.get("gene_type")
                names = (tags.get("gene_id"), None, tags.get("gene_name"))
                records[number] = (*names, cells[0], cells[3], cells[4], biotype)
    return pd.DataFrame(list(records.values()), list(records), list(_GENE_COLUMNS), dtype=object)


def is_gene_table(sheet: Sheet) -> bool:
    """Say whether a sheet has gene symbols beside Ensembl identifiers or biotypes."""
    titles = set(map(key, sheet.header.cells[:100]))
    has = {name for name, spellings in _GENE_COLUMNS.items() if titles.intersection(spellings)}
    return "symbol" in has and bool(has & {"ensembl", "biotype"})


def is_probe_annotation(sheet: Sheet) -> bool:
    """Say whether a sheet relates probes to CpG islands."""
    return not set(map(key, sheet.header.cells[:100])).isdisjoint(PROBE_COLUMNS["island"])


def promoter_genes(annotation: pd.DataFrame) -> pd.Series:
    """Return genes by their island probes within 1,500 bp upstream of a start site.

    Illumina lists a region beside each gene. Where the lists do not line up, a probe with
    several genes counts only if all its regions are upstream.
    """
    islands = annotation[annotation["island"] == "Island"].dropna(subset=["gene", "region"])
    pairs: list[tuple[str, str]] = []
    for probe, listed, places in islands[["probe", "gene", "region"]].itertuples(index=False):
        if "TSS" not in places:
            continue
        genes, upstream = listed.split(";"), [place in _PROMOTER for place in places.split(";")]
        if len(genes) == len(upstream):
            genes = [gene for gene, near in zip(genes, upstream, strict=True) if near]
        elif len(genes) > 1 and not all(upstream):
            continue
        pairs.extend((probe, gene) for gene in dict.fromkeys(genes))
    return pd.DataFrame(pairs, columns=["probe", "gene"]).set_index("probe")["gene"]


def gene_lists(genes: pd.Series) -> pd.Series:
    """Give each of a feature's genes a row of its own."""
    genes = genes.dropna()
    codes, lists = pd.factorize(genes)
    split = [dict.fromkeys(_BETWEEN_GENES.split(text)) for text in lists]
    named = pd.Series([[g for g in names if g not in _NO_GENE] for names in split], dtype=object)
    single = named.take(codes).set_axis(genes.index).explode().dropna()
    if not genes.index.is_unique:
        single = single[~pd.MultiIndex.from_arrays([single.index, single]).duplicated()]
    return single.rename("gene").rename_axis("feature")


def read_probe_list(path: Path) -> list[str]:
    """Read a list of probes to drop, or a table that marks them in `MASK_general`."""
    sheet = open_sheet(path)
    if "mask_general" not in map(key, sheet.header.cells):
        return without_suffixes(read_names(path))
    table = read_probes(sheet, masked=("mask_general",))
    return list(table["probe"][table["masked"].isin(("TRUE", "True", "true", "1"))])


def read_probes(sheet: Sheet, **more: tuple[str, ...]) -> pd.DataFrame:
    """Read an array's annotation, with the probes named as in a layer."""
    table = read_columns(sheet, **PROBE_COLUMNS, **more).dropna(subset="probe")
    return table.assign(probe=without_suffixes(table["probe"].tolist()))


def read_drivers(path: Path) -> pd.DataFrame:
    """Read IntOGen's compendium, the Cancer Gene Census or a plain list of genes."""
    table = read_columns(
        open_sheet(path),
        gene=("symbol", "gene_symbol", "hugo_symbol", "gene"),
        cancer_type=("cancer_type",),
        role=("role", "role_in_cancer"),
    ).dropna(subset="gene")
    return table if len(table) else pd.DataFrame({"gene": read_names(path)}, columns=table.columns)
