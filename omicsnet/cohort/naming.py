"""What the names of files, columns and features say about what they hold."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from omicsnet.cohort.cells import key
from omicsnet.cohort.data import Kind
from omicsnet.cohort.scales import Scale

KINDS: tuple[Kind, ...] = get_args(Kind)
SCALES: tuple[Scale, ...] = get_args(Scale)
# Not a cohort.yaml, so that the user can still add one.
SIMULATED_MARKER = "SIMULATED.md"
_EXTENSIONS = re.compile(
    r"(\.(tsv|csv|txt|tab|xlsx?|xlsm|parquet|pq|gct|cct|cbt|tsi|seg|maf|h5ad|h5mu|rds|rda|rdata))?(\.gz)?$",
    re.I,
)
_DOCUMENTS = re.compile(
    r"^(readme|licen[sc]e|sources|manifest|gdc_manifest|makefile)"
    r"|\.(r?md|json|html?|pdf|png|jpe?g|svg|docx?|pptx?|log|summary|py|r|sh|ya?ml|ipynb|parcel)$",
    re.IGNORECASE,
)
# Ensembl's version, with the number that GENCODE adds when it lifts a gene to hg19; and the
# design and replicate codes of EPIC v2.
SUFFIX = re.compile(
    r"^(ENS[A-Z]*[GTP]\d{11}|cg\d{8}|ch\.[^_]+|rs\d+)((?<=\d{11})(\.\d+)?(_\d+)?|_[TB][CO]\d{2,3}$)"
)
# The more particular kinds come first: `protein_expression` is not mRNA.
_KIND_WORDS: dict[Kind, str] = {
    "mirna": r"mirna|micro_?rna|(^|_)mir(_|seq|$)",
    "lncrna": r"lnc_?rna|linc_?rna",
    "methylation": r"methyl|(^|_)(meth|dnam|betas?)(_|$)",
    "rppa": r"rppa",
    "protein": r"protein(?!_coding)|proteom",
    "cnv": r"(^|_)s?(cnv|cna)(_|$)|copy_?number|gistic|segments?(_|$)",
    "mutation": r"mutations?(_|$)|(^|_)(mut|snv|mc3|maf)(_|$)",
    "generic": r"metabol(?!ic)|lipid|glyc(an|om)|cytokine|radiom|microbio|(^|_)imag(e|es|ing)(_|$)",
    "mrna": r"mrna|(^|_)(rna|expr?|gex|tpm|counts)(_|$)|rna_?seq|expression|transcriptom"
    r"|hiseq_?v2|rsem|fpkm|htseq",
}
_FEATURE_PATTERNS: dict[Kind, str] = {
    "methylation": r"cg\d{8}|ch\.\w+\.\d+",
    "mirna": r"hsa[-._](mir|let)|mimat\d|mir-\d",
    "mrna": r"ensg\d{11}|ilmn_\d|.+_at$|[^|]+\|\d+$",
    "cnv": r"(chr|x|amp |del )?(\d\d?|x|y)[pq](\d|$)",
}
_CLINICAL = re.compile(
    r"clinical|(^|_)(clin|pheno(types?|data)?|survival|metadata)(_|$)"
    r"|patients?_?(info|characteristics|details)"
)
_SAMPLE_WORDS = "sample|patient|case|subject|donor|participant|barcode"
_FEATURE_WORDS = "feature|gene|probe|protein|mirna|antibody|cpg|symbol|hugo|ensembl|entrez"
_ENDING = r"s?(_?(id|name|symbol|barcode|identifier|ref|gene_id|set_id)s?)?"
SAMPLE_TITLE = re.compile(rf"({_SAMPLE_WORDS}){_ENDING}")
FEATURE_TITLE = re.compile(rf"({_FEATURE_WORDS}){_ENDING}|id_ref|attrib_name|.*(element|tion)_ref")
_NEUTRAL_TITLE = re.compile(r"id|target_?id|ilmn_?id|name|index|row_?names?|x|unnamed_0")


def stem(path: Path) -> str:
    """Return a file's name as a key, without the extensions of a table."""
    return key(_EXTENSIONS.sub("", path.name))


def has_table_extension(path: Path) -> bool:
    """Say whether a file's name ends as a table's does."""
    return _EXTENSIONS.sub("", path.name) != path.name


def is_r_data(path: Path) -> bool:
    """Say whether a file's name is that of R data."""
    return path.suffix.lower() in (".rds", ".rda", ".rdata")


def is_hidden(path: Path) -> bool:
    """Say whether a file is one that a system or a spreadsheet keeps for itself."""
    system = ("thumbs.db", "desktop.ini", "__macosx")
    return path.name.startswith((".", "~")) or path.name.lower() in system


def is_document(path: Path) -> bool:
    """Say whether a file's name is that of a document, not of data."""
    return bool(_DOCUMENTS.search(path.name))


def without_suffixes(features: Sequence[str]) -> list[str]:
    """Return the stable parts of names such as `ENSG00000141510.16_4` and `cg00000029_TC21`."""
    if not re.search(r"ENS|_[TB][CO]\d", "".join(features)):
        return list(features)
    return [SUFFIX.sub(r"\1", name) for name in features]


def kind_of_name(name: str) -> Kind | None:
    """Return the kind of layer that a name suggests."""
    return next((kind for kind, words in _KIND_WORDS.items() if re.search(words, key(name))), None)


def kind_of_features(names: Sequence[str]) -> Kind | None:
    """Return the kind of layer that most of these features' names suggest."""
    sample = names[:: max(1, len(names) // 200)]
    for kind, pattern in _FEATURE_PATTERNS.items():
        if sum(bool(re.match(pattern, name, re.I)) for name in sample) > len(sample) / 2:
            return kind
    return None


def names_clinical(name: str) -> bool:
    """Say whether a name suggests a clinical table."""
    return bool(_CLINICAL.search(key(name)))


def names_identifiers(title: str) -> bool:
    """Say whether a column title is one that heads identifiers."""
    name = key(title)
    return any(kind.fullmatch(name) for kind in (SAMPLE_TITLE, FEATURE_TITLE, _NEUTRAL_TITLE))
