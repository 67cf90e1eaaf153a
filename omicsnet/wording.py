"""Numbers and names as people read them."""

import math
import re
from collections.abc import Iterable, Mapping

_PROPER = {
    "mrna": "mRNA",
    "mirna": "miRNA",
    "lncrna": "lncRNA",
    "rppa": "RPPA",
    "cnv": "copy number",
    **{name: name.upper() for name in ("auc", "es", "ffnn", "k", "nes", "os", "pac", "sd", "svm")},
    "rmse": "RMSE",
    "f1": "F1",
    "harabasz": "Harabasz",
    "anova": "ANOVA",
    "rand": "Rand",
    "cramers": "Cramér's",
    "v": "V",
    "df": "degrees of freedom",
}
_ENDPOINTS = {
    "os": "Overall survival",
    "dfs": "Disease-free survival",
    "dss": "Disease-specific survival",
    "pfs": "Progression-free survival",
    "pfi": "Progression-free interval",
    "dfi": "Disease-free interval",
    "rfs": "Relapse-free survival",
}


def words(name: str) -> str:
    """Turn a name such as `mrna` or `balanced_accuracy` into words."""
    return " ".join(_PROPER.get(word, word) for word in name.split("_"))


def heading(name: str) -> str:
    """Return `words` with a capital, unless the first word has a form of its own, like mRNA."""
    text = words(name)
    first = text.partition(" ")[0]
    return text[0].upper() + text[1:] if first.islower() and first not in ("p", "q") else text


def endpoint_name(endpoint: str) -> str:
    return _ENDPOINTS.get(endpoint, endpoint)


def set_name(gene_set: str) -> str:
    return gene_set.removeprefix("HALLMARK_").replace("_", " ")


def number(value: float) -> str:
    """Three significant digits, but whole numbers in full."""
    if math.isnan(value):
        return "–"  # noqa: RUF001
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if abs(value) < 1e12 and (value == int(value) or abs(value) >= 100):
        return f"{value:,.0f}"
    return f"{value:.1e}" if abs(value) < 1e-3 else f"{value:.3g}"


def percent(share: float) -> str:
    """A setting or a threshold, unrounded."""
    return f"{100 * share:g}%"


def p_text(p: float | None, name: str = "p") -> str:
    if p is None or math.isnan(p):
        return f"{name} not estimable"
    return f"{name} < 1e-300" if p < 1e-300 else f"{name} = {p:.2g}"


def with_names(text: str, names: Mapping[str, str]) -> str:
    """Give C1, C2, ... their shown names. Other names could be any word, so they stay."""

    def shown(found: re.Match[str]) -> str:
        return names.get(found[0], names.get(found[1], found[1]) + found[2])

    return re.sub(r"\b(C\d+)((\.\d+)*)\b", shown, text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], last_word: str = "and") -> str:
    *first, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(first)} {last_word} {last}" if first else last
