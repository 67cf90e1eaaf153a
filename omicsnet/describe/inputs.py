"""What the settings name: files, clinical columns and reference sets."""

import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.read import read_patient_numbers
from omicsnet.cohort.references import References, SignatureMatrix
from omicsnet.cohort.tables import read_names
from omicsnet.errors import InputError
from omicsnet.settings.describe import DescribeSettings

GeneSets = dict[str, dict[str, tuple[str, ...]]]


def check_inputs(cohort: Cohort, settings: DescribeSettings, references: References) -> None:
    """Raise now whatever would otherwise stop the description after training."""
    for name in settings.tracks or ():
        cohort.column(name, setting="describe.tracks")
    driver_genes(settings, references)
    gene_set_collections(settings, references)
    signature_matrix(settings, references)
    given_fractions(cohort, settings)


def driver_genes(settings: DescribeSettings, references: References) -> list[str]:
    """Return the user's driver genes, or else the reference folder's, or else none."""
    if settings.drivers is not None:
        return read_names(settings.drivers)
    drivers = references.drivers
    if settings.cancer_types:
        known = [] if drivers is None else sorted(set(drivers["cancer_type"]))
        _require(
            "cancer_types", [name for name in settings.cancer_types if name not in known], known
        )
    if drivers is None:
        return []
    wanted = drivers["cancer_type"].isin(settings.cancer_types) | (not settings.cancer_types)
    return list(drivers.loc[wanted, "gene"].unique())


def gene_set_collections(settings: DescribeSettings, references: References) -> GeneSets:
    """Return the collections named, or else Hallmark, or else all."""
    collections = references.gene_sets
    if settings.gene_sets is None:
        hallmark = {
            name: sets
            for name, sets in collections.items()
            if all(one.startswith("HALLMARK_") for one in sets)
        }
        return hallmark or collections
    chosen = {
        name
        for part in settings.gene_sets
        for name in _matching("gene_sets", part, list(collections))
    }
    return {name: sets for name, sets in collections.items() if name in chosen}


def signature_matrix(
    settings: DescribeSettings, references: References
) -> tuple[str, SignatureMatrix] | None:
    """Return the matrix named, or else LM22, or else any, with its name."""
    names = sorted(references.signatures, key=lambda name: "lm22" not in name.lower())
    if settings.signature is not None:
        names = _matching("signature", settings.signature, names)
    return (names[0], references.signatures[names[0]]) if names else None


def given_fractions(cohort: Cohort, settings: DescribeSettings) -> pd.DataFrame | None:
    """Return patients by cell types, from the user's own table."""
    if settings.fractions is None:
        return None
    table = read_patient_numbers(settings.fractions, cohort.patients)
    # CIBERSORT writes these beside the fractions.
    table = table.loc[:, ~table.columns.str.match(r"(?i)p.?value|correlation|rmse|absolute.score")]
    if table.empty or (table < 0).any(axis=None):
        cause = "no fractions for this cohort's patients" if table.empty else "negative values"
        raise InputError(
            f"{settings.fractions} has {cause}. describe.fractions needs a table of patients "
            "by cell types, holding fractions or percentages."
        )
    return table


def _matching(setting: str, part: str, names: list[str]) -> list[str]:
    found = [name for name in names if part.lower() in name.lower()]
    _require(setting, [] if found else [part], names)
    return found


def _require(setting: str, unknown: list[str], known: list[str]) -> None:
    if unknown:
        raise InputError(
            f"describe.{setting} names {unknown[0]!r}, which is not in the reference folder. "
            f"Choose from: {', '.join(known) or 'none; set reference=FOLDER'}."
        )
