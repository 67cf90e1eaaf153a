"""The names of features, and the genes behind them."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from omicsnet.cohort.cells import examples, find_column
from omicsnet.cohort.data import Kind
from omicsnet.cohort.formats import geo
from omicsnet.cohort.formats.annotations import gene_lists
from omicsnet.cohort.naming import kind_of_features, names_identifiers, without_suffixes
from omicsnet.cohort.references import References
from omicsnet.cohort.scales import Scale
from omicsnet.cohort.tables import open_sheet, read_rows
from omicsnet.errors import InputError

_GENE_TITLES = ("gene", "gene_symbol", "symbol", "hugo_symbol", "gene_name", "ucsc_refgene_name")
_MERGERS: dict[Scale, str] = {"counts": "sum", "binary": "max", "calls": "first"}


def plain_names(names: Sequence[str], kind: Kind) -> tuple[list[str], pd.Series | None]:
    """Drop producers' suffixes and split `A|B`. Return the names, and any genes that they gave."""
    names = without_suffixes(names)
    if "|" not in "".join(names):
        return list(names), None
    split = pd.DataFrame([_split(name, kind) for name in names], columns=["name", "gene"])
    # Two genes under one symbol, or two symbols for one antibody, keep their whole names.
    clash = pd.Series(names).groupby(split["name"]).transform("nunique") > 1
    plain = split["name"].mask(clash, pd.Series(names)).tolist()
    return plain, gene_lists(split["gene"].set_axis(plain))


def as_model_spells(written: Sequence[str], plain: list[str], wanted: Sequence[str]) -> list[str]:
    """Give features the suffixes that they have in a model, where they have any there."""
    stable = without_suffixes(wanted)
    if stable == list(wanted):
        return plain
    known, present = set(wanted), set(written)
    spelling = {
        short: full for short, full in zip(stable, wanted, strict=True) if full not in present
    }
    return [w if w in known else spelling.get(p, p) for w, p in zip(written, plain, strict=True)]


def _split(name: str, kind: Kind) -> tuple[str, str]:
    first, bar, second = name.partition("|")
    if second.isdigit():
        return (second, "") if first in ("?", "") else (first, first)
    if bar and first.startswith("ENS"):
        return first, second
    if bar and kind == "rppa":
        return second, first
    return name, first


def merge_repeats(values: pd.DataFrame, scale: Scale) -> tuple[pd.DataFrame, list[str]]:
    """Merge rows of the same name, each patient alone."""
    if values.index.is_unique:
        return values, []
    repeated = values.index.duplicated(keep=False)
    how = _MERGERS.get(scale, "mean")
    groups = values[repeated].groupby(level=0, sort=False)
    merged = groups.sum(min_count=1) if how == "sum" else groups.agg(how)
    values = values[~values.index.duplicated()].copy()
    values.loc[merged.index] = merged.astype("float32")
    return values, [
        f"Merged repeated features by their {how}: {examples(merged.index)} ({len(merged)} in all)."
    ]


def read_feature_map(path: Path, features: pd.Index, kind: Kind, notes: list[str]) -> pd.Series:
    """Read a GEO platform's table, or any table of features and their genes."""
    genes = geo.platform_genes(path) if geo.is_platform(path) else None
    genes = _table_of_genes(path, features, kind) if genes is None else genes
    if not genes.index.isin(features).any():
        fault = (
            f"{path} maps none of the layer's features. It has {examples(genes.index)}; "
            f"the layer has {examples(features)}."
        )
        # The probes of a series may have been turned into genes already.
        if not (geo.is_platform(path) and features.isin(gene_lists(genes)).any()):
            raise InputError(fault)
        notes.append(fault)
    return gene_lists(genes[genes.index.isin(features)])


def _table_of_genes(path: Path, features: pd.Index, kind: Kind) -> pd.Series:
    table = read_rows(open_sheet(path))
    if table.shape[1] < 2 or table.empty:
        raise InputError(f"{path} needs two columns: a feature, and its gene or genes.")
    titles = table.iloc[0].fillna("").tolist()
    gene = find_column(titles, _GENE_TITLES)
    names = [plain_names(table[column].fillna("").tolist(), kind)[0] for column in table]
    candidates = [column for column in table if column != gene]
    feature = max(candidates, key=lambda column: features.isin(names[column]).sum())
    if gene is None:
        gene = next(column for column in table if column != feature)
    return table[gene].set_axis(names[feature]).iloc[int(names_identifiers(titles[gene])) :]


def reference_genes(features: pd.Index, references: References) -> pd.Series | None:
    """Return the symbols of Ensembl or Entrez identifiers, where the gene table knows most."""
    if features.empty:
        return None
    sample = features[:: max(1, len(features) // 100)]
    ensembl, entrez = sample.str.match(r"ENSG\d").mean(), sample.str.isdigit().mean()
    if max(ensembl, entrez) < 0.5 or references.genes is None:
        return None
    system = "ensembl" if ensembl > entrez else "entrez"
    table = references.genes.dropna(subset=[system, "symbol"]).drop_duplicates(system)
    genes = table.set_index(system)["symbol"]
    genes = genes[genes.index.isin(features)]
    # An array's probe numbers match some Entrez identifiers by chance.
    return genes if len(genes) > (0 if system == "ensembl" else 0.8) * len(features) else None


def translate(
    features: pd.Index, genes: pd.Series | None, wanted: Collection[str], references: References
) -> dict[str, str]:
    """Rename features into the system of `wanted`, if that finds many more of them."""
    target = pd.Index(list(wanted), dtype=object).unique()
    direct = int(target.isin(features).sum())
    if direct >= len(target) / 2 or kind_of_features(features.tolist()) == "methylation":
        return {}
    symbols = pd.Series(features, features) if genes is None else genes[~genes.index.duplicated()]
    if (theirs := reference_genes(target, references)) is not None:
        symbols = symbols.map({symbol: name for name, symbol in theirs.items()})
    renamed = symbols[symbols.isin(target)]
    return dict(renamed) if renamed.nunique() > 2 * direct else {}


def to_symbols(
    values: pd.DataFrame, genes: pd.Series | None, scale: Scale, source: str
) -> pd.DataFrame:
    """Return rows by gene. Features without a gene are dropped."""
    if genes is None or not genes.index.isin(values.index).any():
        raise InputError(
            f"cohort.yaml asks for symbols in {source}, but nothing gives its features' genes. "
            "Add `feature_map: FILE`, or give a gene table with reference=DIR."
        )
    genes = genes[genes.index.isin(values.index)]
    return merge_repeats(values.loc[genes.index].set_axis(genes.tolist()), scale)[0]
