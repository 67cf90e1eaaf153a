"""One row for each feature and sample: cBioPortal's, MOFA's, Olink's, or any melted table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import MISSING_NUMBER, examples, find_column, is_number, key
from omicsnet.cohort.clinical.columns import one_spelling
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.measures import (
    MEASURES,
    choice_note,
    choose_measure,
    is_quality,
    measure_of,
    several_measures,
)
from omicsnet.cohort.formats.producers import Producer, producer_of, rejected_rows
from omicsnet.cohort.formats.table import ANNOTATION, SYMBOLS, settle_decimal
from omicsnet.cohort.identifiers import names_of_paths
from omicsnet.cohort.naming import FEATURE_TITLE, SAMPLE_TITLE, kind_of_name, names_identifiers
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables import column_numbers, read_cells
from omicsnet.cohort.tables.limits import check_layer_size
from omicsnet.cohort.tables.sheets import Sheet
from omicsnet.errors import InputError

_FEATURES = ("hugo_symbol", "feature", "gene", "gene_id", "probe", "entrez_gene_id")
_SAMPLES = ("sample_id", "sample", "patient", "patient_id")
_VIEW = re.compile(r"views?|layer|assay(_type|_name)?|modality|(omics?|data)_?type|omics?")
_MAX_COLUMNS = 50
# A column with more values than this describes the features; it does not divide them into assays.
_MAX_VIEWS = 10


def recognises(sheet: Sheet) -> bool:
    """Go by the titles. `read_untitled` looks at the cells where these say nothing."""
    line, names = sheet.header
    if len(names) < 500 and (producer := producer_of(names)) and producer.sample:
        return True
    if len(names) >= _MAX_COLUMNS or (keys := _titled_keys(names)) is None:
        return False
    feature, sample = keys
    rows = [row for row in sheet.head if row.line > line]
    # A table with a row for each sample may have a column `gene` too.
    repeats = len({row.cell(sample) for row in rows}) < len(rows)
    by_gene = len({row.cell(feature) for row in rows}) == 1 or len(names) == 3
    return find_column(names, ["value"]) is not None or (
        (repeats or by_gene) and bool(set(_number_columns(sheet)) - set(keys))
    )


def _titled_keys(names: Sequence[str]) -> tuple[int, int] | None:
    found = []
    for usual, pattern in ((_FEATURES, FEATURE_TITLE), (_SAMPLES, SAMPLE_TITLE)):
        column = find_column(names, [*usual, *filter(pattern.fullmatch, map(key, names))])
        if column is None:
            return None
        found.append(column)
    return found[0], found[1]


def _number_columns(sheet: Sheet) -> list[int]:
    """A stray word does not make a column text: it is reported, with its line, if that is read."""
    line, names = sheet.header
    rows = [row for row in sheet.head if row.line > line]
    filled = (
        [cell for row in rows if (cell := row.cell(column)) not in MISSING_NUMBER]
        for column in range(len(names))
    )
    return [
        column
        for column, cells in enumerate(filled)
        if key(names[column])
        and (sum(map(is_number, cells)) > len(cells) / 2 or key(names[column]) in MEASURES)
    ]


def read(sheet: Sheet, spec: LayerSpec) -> Matrix:
    """Turn a row for each feature and sample into a matrix."""
    names = sheet.header.cells
    producer = producer_of(names)
    if producer and producer.sample:
        feature, sample = (find_column(names, t) for t in (producer.feature, [producer.sample]))
        return _read(sheet, _cells(sheet), feature or 0, sample or 0, spec, producer)
    keys = _titled_keys(names)
    assert keys is not None
    return _read(sheet, _cells(sheet), *keys, spec, None)


def read_untitled(sheet: Sheet, spec: LayerSpec) -> Matrix | None:
    """Read a table in which two columns both repeat and together name each row; else None."""
    line, names = sheet.header
    if not 3 <= len(names) < _MAX_COLUMNS:
        return None
    numbers, rows = _number_columns(sheet), [row for row in sheet.head if row.line > line]
    numbered = [c for c in numbers[:-1] if c < 2 and all(row.cell(c).isdigit() for row in rows)]
    keys = [c for c in range(len(names)) if names[c] and (c not in numbers or c in numbered)]
    keys = [c for c in keys if not ANNOTATION.fullmatch(key(names[c])) or key(names[c]) in SYMBOLS]
    values = [names[column] for column in numbers if column not in keys]
    repeats = any(len({row.cell(column) for row in rows}) <= len(rows) / 2 for column in keys)
    # Rows in no order need not repeat so soon, but then there are few columns of numbers.
    wide = sum(title[-1].isdigit() for title in values) > 1 or (len(values) > 3 and not repeats)
    if len(keys) < 2 or not values or wide:
        return None
    table = _cells(sheet)
    levels = {column: table.iloc[:, column].nunique() for column in keys}
    keys = [column for column in keys if 1 < levels[column] <= len(table) / 2]
    further = [c for c in numbers if c not in keys and table.iloc[:, c].nunique() <= _MAX_VIEWS]
    if len(keys) < 2 or table.iloc[:, keys + further].duplicated().mean() > 0.1:
        return None
    pairs = {
        pair: (~table.iloc[:, list(pair)].duplicated()).sum() for pair in combinations(keys, 2)
    }
    first, second = max(pairs, key=pairs.__getitem__)
    if SAMPLE_TITLE.fullmatch(key(names[first])) or FEATURE_TITLE.fullmatch(key(names[second])):
        first, second = second, first
    matrix = _read(sheet, table, first, second, spec, None)
    if SAMPLE_TITLE.fullmatch(key(names[second])) or FEATURE_TITLE.fullmatch(key(names[first])):
        return matrix
    views = {name: replace(view, features_in_rows=None) for name, view in matrix.views.items()}
    return replace(matrix, features_in_rows=None, views=views)


def _cells(sheet: Sheet) -> pd.DataFrame:
    line, names = sheet.header
    titles = [
        name if names.count(name) == 1 else f"{name} ({n})" for n, name in enumerate(names, 1)
    ]
    return read_cells(sheet, line, titles)


def _read(
    sheet: Sheet,
    table: pd.DataFrame,
    feature: int,
    sample: int,
    spec: LayerSpec,
    producer: Producer | None,
) -> Matrix:
    notes, keys = list(sheet.notes), [table.columns[feature], table.columns[sample]]
    numbers = [table.columns[c] for c in _number_columns(sheet) if c not in (feature, sample)]
    table = _where(sheet.name, table, spec.where, notes)
    table = table[~rejected_rows(producer, table, notes)]
    if nameless := int(table[keys].isna().any(axis=1).sum()):
        notes.append(f"Rows left out for naming no feature or no sample: {nameless:,}.")
        table = table.dropna(subset=keys)
    if table.empty or not numbers:
        raise InputError(f"{sheet.name} has no complete row of data. Export it again.")
    table = table.assign(**{keys[1]: one_spelling(table[keys[1]], notes)})
    title = _value_title(sheet.name, table, keys, numbers, spec.column, producer)
    decimal, doubts = settle_decimal(sheet, table[title].dropna()[:2000], spec.decimal)
    values = column_numbers(sheet.name, table[title], decimal)
    others = [name for name in table if name not in (*keys, title)]
    view = None if producer else _view_column(sheet.name, table, keys, others, numbers)
    settled = {view, *(name for name in others if key(name) in map(key, spec.where))}
    notes.append(choice_note(title, (name for name in others if name not in settled)))
    measure = measure_of(title)
    empty = Matrix(
        pd.DataFrame(),
        sheet.name,
        producer.name if producer else "long table",
        kind=producer.kind if producer else measure.kind,
        scale=measure.scale,
        measure=title,
        filtered=True,
        notes=tuple(notes),
        doubts=doubts,
    )
    if view is None:
        return _spread(empty, table, keys, values, producer)
    views = {
        str(name): _spread(empty, rows, keys, values[rows.index], None)
        for name, rows in table.groupby(one_spelling(table[view], []).fillna("other"), sort=False)
    }
    return replace(empty, views=views, view_column=view)


def _where(
    source: str, table: pd.DataFrame, where: Mapping[str, str], notes: list[str]
) -> pd.DataFrame:
    for title, wanted in where.items():
        if (column := find_column(table.columns, [key(title)])) is None:
            raise InputError(
                f"{source} has no column {title!r}, which `where:` in cohort.yaml names. "
                f"Choose from: {examples(table.columns, 40)}."
            )
        cells = one_spelling(table.iloc[:, column], [])
        if not (kept := cells.str.casefold() == wanted.casefold()).any():
            raise InputError(
                f"{source} has no row whose {title} is {wanted!r}, as `where:` in cohort.yaml "
                f"asks. Choose from: {examples(cells.dropna().unique(), 20)}."
            )
        notes.append(f"Took the {kept.sum():,} of {len(table):,} rows whose {title} is {wanted}.")
        table = table[kept]
    return table


def _value_title(
    source: str,
    table: pd.DataFrame,
    keys: Sequence[str],
    numbers: Sequence[str],
    column: str | None,
    producer: Producer | None,
) -> str:
    if column or producer:
        return choose_measure(source, numbers, column)[0]
    if (found := find_column(numbers, ["value"])) is not None:
        return numbers[found]
    # An age belongs to the sample, and a length to the feature.
    varying = [
        title
        for title in numbers
        if not is_quality(title) and not any(_follows(table, title, name) for name in keys)
    ]
    if len(candidates := varying or numbers) > 1:
        raise several_measures(source, candidates)
    return candidates[0]


def _follows(table: pd.DataFrame, column: str, leader: str) -> bool:
    """Say whether each value of `leader` always comes with the same value of `column`."""
    return not table[[leader, column]].drop_duplicates()[leader].duplicated().any()


def _view_column(
    source: str,
    table: pd.DataFrame,
    keys: Sequence[str],
    others: Sequence[str],
    numbers: Sequence[str],
) -> str | None:
    """Return the column that says which assay a row is from. Ask about one that may."""
    levels = {title: table[title].dropna().unique() for title in others}
    few = [title for title in others if 1 < len(levels[title]) <= _MAX_VIEWS]
    for title in few:
        if (
            _VIEW.fullmatch(key(title))
            or len(set(filter(None, map(kind_of_name, levels[title])))) > 1
        ):
            return title
    for title in few:
        known = title in numbers or ANNOTATION.fullmatch(key(title)) or names_identifiers(title)
        divides = 2 * len(levels[title]) < table[keys[0]].nunique()
        if not known and divides and _follows(table, title, keys[0]):
            raise InputError(
                f"{source}: the column {title!r} divides the features into "
                f"{examples(levels[title])}, which may be different assays. If they are, call "
                f"the column `view`; if not, delete it; or take one with {_line(title, table)}."
            )
    return None


def _line(title: str, table: pd.DataFrame) -> str:
    return f"`where: {{{title}: {table[title].dropna().iloc[0]}}}` under the layer in cohort.yaml"


def _spread(
    empty: Matrix,
    table: pd.DataFrame,
    keys: Sequence[str],
    numbers: pd.Series,
    producer: Producer | None,
) -> Matrix:
    """Fill the matrix, with one value for each feature and sample."""
    feature, sample = keys
    assay = find_column(table.columns, [producer.assay]) if producer and producer.assay else None
    by = [feature] if assay is None else [feature, table.columns[assay]]
    rows = table.groupby(by, sort=False, dropna=False).ngroup()
    columns, samples = pd.factorize(table[sample])
    cells = pd.DataFrame({"row": rows, "column": columns, "value": numbers}).drop_duplicates()
    if (repeated := cells.duplicated(["row", "column"])).any():
        raise _second_value(empty, table, keys, repeated.idxmax())
    first = table[~rows.duplicated()]
    check_layer_size(empty.source, patients=len(samples), features=len(first))
    values = np.full((len(first), len(samples)), np.nan, np.float32)
    values[cells["row"], cells["column"]] = cells["value"]
    features = pd.Index(first[feature].tolist(), dtype=object)
    symbols = find_column(table.columns, SYMBOLS)
    named = symbols is not None and table.columns[symbols] not in keys
    return replace(
        empty,
        values=pd.DataFrame(values, features, names_of_paths(samples.tolist())),
        written=tuple(samples),
        genes=first.iloc[:, symbols].set_axis(features).dropna() if named else None,
    )


def _second_value(empty: Matrix, table: pd.DataFrame, keys: Sequence[str], line: int) -> InputError:
    feature, sample = table.loc[line, list(keys)]
    same = table[(table[keys[0]] == feature) & (table[keys[1]] == sample)]
    differing = [t for t in table if t != empty.measure and same[t].nunique() > 1]
    # A further key has few values, where a p-value has many.
    further = min(differing, key=lambda title: table[title].nunique(), default=None)
    remedy = (
        f"The rows differ in {further!r} ({examples(same[further].dropna().unique())}). "
        f"Choose with {_line(further, same)}."
        if further
        else "Keep one."
    )
    return InputError(
        f"{empty.source}, line {line}: a second value of {feature!r} for {sample!r}. {remedy}"
    )
