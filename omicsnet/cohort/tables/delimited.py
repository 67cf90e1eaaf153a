"""Delimited text."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice, tee
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from omicsnet.cohort.cells import MISSING_NUMBER, tidy
from omicsnet.cohort.tables.files import open_text
from omicsnet.cohort.tables.limits import MAX_LINE_CHARACTERS, check_memory, check_table_size
from omicsnet.cohort.tables.sheets import Block, Layout, Row, Sheet, is_comment, make_row
from omicsnet.errors import InputError

BLOCK_CHARACTERS = 1 << 20
_FIRST_FIELDS = re.compile(r'(?:(?:"[^"]*"|[^\t,;"]|")*+[\t,;]){0,24}(?:"[^"]*"|[^\t,;])*+')
_SHORT_BLANKS = sorted(cell for cell in MISSING_NUMBER if len(cell) < 5)


class TextSheet(Sheet):
    """A text file, or `contents` in its place."""

    def __init__(self, path: Path, contents: str | None = None, separator: str | None = None):
        self.name, self._path, self._contents = str(path), path, contents
        if separator:
            self.separator = separator

    @contextmanager
    def _open(self, after: int = 0) -> Iterator[tuple[TextIO, BinaryIO | None]]:
        if self._contents is not None:
            text = io.StringIO(self._contents)
            deque(islice(text, after), maxlen=0)
            yield text, None
        else:
            with open_text(self._path) as (stream, file):
                deque(islice(stream, after), maxlen=0)
                yield stream, file

    def _lines(self, stream: TextIO) -> Iterator[str]:
        while line := stream.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                check_table_size(self.name, 1, len(line))
            yield line

    @cached_property
    def separator(self) -> str:
        with self._open() as (stream, _):
            lines = (line.rstrip("\n") for line in islice(self._lines(stream), 2000))
            data = (line for line in lines if line.strip(" \t,;") and line[0] not in "#!`")
            # The first few fields tell as much as thousands, far sooner.
            starts = [_FIRST_FIELDS.findall(line[:4000])[0] for line in islice(data, 10)]
        offered = [mark for mark in "\t,;" if any(mark in start for start in starts)]
        if len(offered) < 2:
            return offered[0] if offered else " "
        import clevercsv

        dialect = clevercsv.Sniffer().sniff("\n".join(starts).replace("\0", ""), offered)
        return str(dialect.delimiter or offered[0]) if dialect else offered[0]

    def _split(self, lines: Iterable[str], after: int) -> Iterator[tuple[int, list[str]]]:
        parse = partial(csv.reader, delimiter=self.separator, skipinitialspace=True)
        lines, again = tee(lines)
        reader, done = parse(lines), 0
        for cells in reader:
            record = list(islice(again, reader.line_num - done))
            # A stray quote would swallow the rows below it.
            if len(record) > 1:
                try:
                    next(parse(record, strict=True))
                except csv.Error:
                    raise InputError(
                        f"{self.name}, line {after + done + 1}: a cell opens with a quote that is "
                        "never closed. Close it, or delete it."
                    ) from None
            done = reader.line_num
            yield after + done, cells

    def written_width(self, row: Row) -> int:
        with self._open(row.line - 1) as (stream, _):
            return max(len(row.cells), len(next(self._split([stream.readline()], 0))[1]))

    def rows(self, after: int = 0) -> Iterator[Row]:
        with self._open(after) as (stream, _):
            for line, cells in self._split(self._lines(stream), after):
                if row := make_row(line, cells):
                    yield row

    def text(self, after: int, width: int, columns: Sequence[int] | None = None) -> pd.DataFrame:
        wanted = list(columns or range(width))
        if (regular := self._regular_text(after, width, wanted)) is not None:
            return regular
        lines, records = [], []
        with self._open(after) as (stream, _):
            for line, cells in self._split(self._lines(stream), after):
                if len(cells) != width:
                    if any(cell.strip() for cell in cells[width:]):
                        raise self._ragged(line, len(cells), width)
                    cells += [""] * (width - len(cells))
                lines.append(line)
                records.append([cells[column] for column in wanted])
        return pd.DataFrame(records, index=lines, columns=wanted, dtype=object)

    def _regular_text(self, after: int, width: int, wanted: list[int]) -> pd.DataFrame | None:
        """Read with Arrow where each line is one full row, or return None."""
        names = [str(column) for column in range(width)]
        options = (
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 27),
            arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[column] for column in wanted],
            ),
        )
        tables = []
        with self._open(after) as (stream, _):
            for text in self._blocks(stream):
                if f'{self.separator} "' in text or self.separator == " ":
                    return None
                try:
                    tables.append(arrow_csv.read_csv(pa.BufferReader(text.encode()), *options))
                except pa.ArrowInvalid:
                    return None
                if len(tables[-1]) != text.count("\n") + (not text.endswith("\n")):
                    return None
        if not tables:
            return None
        frame = pa.concat_tables(tables).to_pandas().set_axis(wanted, axis=1)
        return frame.set_axis(frame.index + after + 1)

    def _blocks(self, stream: TextIO) -> Iterator[str]:
        while text := stream.read(BLOCK_CHARACTERS):
            yield text + next(self._lines(stream), "")

    def _ragged(self, line: int, cells: int, width: int) -> InputError:
        return InputError(
            f"{self.name}, line {line}: {cells} cells, but the header has {width}. Look for a "
            "stray or missing separator or quote, or for a file that was cut short."
        )

    def numbers(self, layout: Layout) -> Block:
        labels: list[list[str]] = [[] for _ in layout.labels]
        values, filled = np.empty((0, len(layout.values)), np.float32), 0
        for (names, block), share in self._converted(layout):
            end = filled + len(block)
            # What has been read so far predicts the whole, so a refusal comes early, and the
            # numbers are written once: fresh memory costs as much time as parsing does.
            projected = int(end / share)
            check_table_size(self.name, max(end - 100, projected // 2), len(layout.values))
            check_memory(self.name, projected * len(layout.values))
            if end > len(values):
                room = np.empty((max(end, projected) * 3 // 2, len(layout.values)), np.float32)
                room[:filled] = values[:filled]
                values = room
            values[filled:end], filled = block, end
            for column, more in zip(labels, names, strict=True):
                column += more
        return labels, values[:filled]

    def _converted(self, layout: Layout) -> Iterator[tuple[Block, float]]:
        """Yield blocks in order, each with the share of the file that has been read by its end."""
        waiting: deque[tuple[Future[Block], float]] = deque()
        workers, after = min(pa.cpu_count(), 4), layout.after
        with self._open(after) as (stream, file), ThreadPoolExecutor(workers) as pool:
            size = self._path.stat().st_size
            for text in self._blocks(stream):
                lines = text.split("\n")
                share = file.tell() / size if file else 1.0
                waiting.append((pool.submit(self._block, lines, after, layout), share))
                after += len(lines) - 1
                if len(waiting) > workers:
                    block, share = waiting.popleft()
                    yield block.result(), share
            yield from ((block.result(), share) for block, share in waiting)

    def _block(self, lines: list[str], after: int, layout: Layout) -> Block:
        if plain := _read_plain_block(lines, self.separator, layout):
            return plain
        rows, width = [], len(layout.names)
        for line, cells in self._split((line + "\n" for line in lines), after):
            row = make_row(line, cells)
            if row is None or (len(row.cells) == 1 and is_comment(row)):
                continue
            if len(row.cells) > width or len(cells) <= layout.values[-1]:
                raise self._ragged(line, len(cells), width)
            rows.append(row)
        return self.convert(rows, layout)


def _read_plain_block(lines: list[str], separator: str, layout: Layout) -> Block | None:
    """Read a block that holds no surprise, or return None.

    Arrow gets the numbers as one long column, so a million columns cost no more than ten.
    """
    first, count = layout.values[0], len(layout.values)
    lines = [line for line in lines if line]
    if first + count == len(layout.names) and max(layout.labels) < first:
        parts = [line.rstrip(" ").split(separator, first) for line in lines]
        if any(len(cells) <= first for cells in parts):
            return None
        numbers = [cells[first] for cells in parts]
    else:
        parts = [line.split(separator) for line in lines]
        if any(len(cells) != len(layout.names) for cells in parts):
            return None
        numbers = [separator.join([cells[column] for column in layout.values]) for cells in parts]
    labels = [[cells[column] for cells in parts] for column in layout.labels]
    for names in labels:
        if '"' in "".join(names):
            names[:] = [name[1:-1] if name[:1] == name[-1:] == '"' else name for name in names]
            if '"' in "".join(names):
                return None
    values = _parse(numbers, separator, layout) if lines else None
    return None if values is None else ([tidy(names) for names in labels], values)


def _parse(rows: list[str], separator: str, layout: Layout) -> NDArray[np.float32] | None:
    if not all(map(str.isascii, rows)):
        return None
    # An infinity ends each row. Data may hold none, so the rows are even if these line up.
    data = np.frombuffer("\ninf\n".join([*rows, ""]).encode(), np.uint8)
    column = (data == ord(separator)).view(np.uint8)
    column *= np.uint8((ord("\n") - ord(separator)) % 256)
    column += data
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(column)),
            arrow_csv.ReadOptions(column_names=["value"], use_threads=False, block_size=1 << 18),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types={"value": pa.float32()},
                null_values=_SHORT_BLANKS,
                decimal_point=layout.decimal,
            ),
        )
    except pa.ArrowInvalid:
        return None
    values: NDArray[np.float32] = table.column(0).to_numpy()
    width = len(layout.values) + 1
    ends = np.flatnonzero(np.isinf(values))
    if not np.array_equal(ends, np.arange(1, len(rows) + 1) * width - 1):
        return None
    return values.reshape(len(rows), width)[:, :-1]
