"""Delimited text as people save it: any separator, titles, empty rows, decimal commas."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from handcue.errors import InputError
from handcue.formats.names import MISSING
from handcue.hand.skeleton import Floats

if TYPE_CHECKING:
    import polars as pl

# The comma comes last because it may also be the decimal mark.
_SEPARATORS = "\t;|,"
_SNIFFED_LINES = 200
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}(]?[.,]?\d[\d.,/ eE+\-)]*|nan", re.IGNORECASE)


class NoTableError(InputError):
    """No line has enough cells."""


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def split_cells(line: str, separator: str) -> list[str]:
    try:
        return [
            c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error as error:
        raise InputError(f"not a table: {error}") from None


def find_separator(lines: Sequence[str], min_width: int) -> str | None:
    """The first separator that gives a line `min_width` filled cells."""
    for separator in _SEPARATORS + " ":
        for line in lines[:_SNIFFED_LINES]:
            wide = line.count(separator) >= min_width - 1 and not line.startswith("#")
            if wide and sum(map(bool, split_cells(line, separator))) >= min_width:
                return separator
    return None


@dataclass(frozen=True)
class Table:
    header: list[str] | None
    width: int
    rows: list[str]
    line_numbers: NDArray[np.intp]
    separator: str
    header_line: str | None = None

    @classmethod
    def parse(cls, text: str, min_width: int, first_line: int = 1) -> Table:
        """The table begins at the first line with `min_width` filled cells."""
        lines = text.splitlines()
        first_filled = next((i for i, line in enumerate(lines) if _has_numbers(line, min_width)), 0)
        separator = find_separator(lines[max(first_filled - 1, 0) :], min_width)
        if separator is None:
            raise NoTableError("found no table")
        if separator == " ":
            lines = [" ".join(line.split()) for line in lines]
        for first, line in enumerate(lines):  # noqa: B007
            cells = split_cells(line.lstrip("# "), separator) if line.lstrip("# ") else []
            if sum(map(bool, cells)) >= min_width:
                break
        width = max(index for index, cell in enumerate(cells) if cell) + 1
        has_header = sum(map(is_number, cells)) < sum(map(bool, cells)) / 2
        if cells[:width] == [str(column) for column in range(width)]:
            first += 1  # pandas numbers the columns that have no names
        elif not has_header:
            # Frames from before the hand was first seen are nearly empty, but they are frames.
            while first and _is_sparse_row(lines[first - 1], separator, width):
                first -= 1
        header, header_line = (cells[:width], lines[first]) if has_header else (None, None)
        layout = cls(header, width, [], np.empty(0, np.intp), separator, header_line)
        table = layout.with_lines(lines[first:], first_line + first)
        if has_header and table.rows and _is_units_row(split_cells(table.rows[0], separator)):
            table = table._select(range(1, len(table.rows)))
        if not table.rows:
            raise InputError("the table has no rows below its header")
        return table

    def with_lines(self, lines: list[str], first_line: int) -> Table:
        """The same layout with other rows, for a long file that is read in blocks."""
        separator = self.separator
        lines = [" ".join(line.split()) for line in lines] if separator == " " else lines
        table = replace(self, rows=lines, line_numbers=first_line + np.arange(len(lines)))
        return table._select(
            index
            for index, line in enumerate(lines)
            if line
            and not line.isspace()
            and not (
                line[0] == "#" and line.count(separator) < self.width - 1
            )  # #REF! is no comment
            and line != self.header_line
        )

    def without_empty_rows(self) -> Table:
        return self._select(
            i for i, row in enumerate(self.rows) if row.strip(self.separator + ' "')
        )

    def _select(self, indices: Iterable[int]) -> Table:
        kept = list(indices)
        return replace(
            self, rows=[self.rows[i] for i in kept], line_numbers=self.line_numbers[kept]
        )

    def place(self, row: int, column: int) -> str:
        name = repr(self.header[column]) if self.header else column + 1
        return f"line {self.line_numbers[row]}, column {name}"

    def read(
        self, numbers: Sequence[int], texts: Sequence[int] = (), triples: bool = False
    ) -> tuple[Floats, dict[int, list[str]]]:
        """Some columns as one array, NaN where missing, and others as text.

        With `triples`, each cell holds a point such as "(1/ 2/ 3)" and gives three numbers.
        """
        cells = self._cells(max([*numbers, *texts]))
        words = {c: cells[:, c].fill_null("").str.strip_chars().to_list() for c in texts}
        return self._numbers(cells, numbers, triples), words

    def _cells(self, last_needed: int) -> pl.DataFrame:
        import polars as pl  # slow to import, and not needed for live use

        rows = self.rows
        for index, row in enumerate(rows):
            count = row.count(self.separator) + 1
            if count != self.width and (
                count > self.width + 1 or count <= last_needed or row[-1] != self.separator
            ):
                self._check_width(index, last_needed)
        names = self.separator.join(map(str, range(self.width + 1)))
        try:
            return pl.read_csv(
                "\n".join([names, *rows]).encode(),
                separator=self.separator,
                infer_schema=False,
                truncate_ragged_lines=True,
            )
        except pl.exceptions.PolarsError:
            broken = next((i for i, row in enumerate(rows) if row.count('"') % 2), 0)
            raise InputError(f"line {self.line_numbers[broken]}: broken quotes") from None

    def _check_width(self, row: int, last_needed: int) -> None:
        cells = split_cells(self.rows[row], self.separator)
        # A lost hand may be written as a time and nothing more.
        cut_short = len(cells) <= last_needed and sum(map(is_number, cells)) > 3
        if cut_short or any(cells[self.width :]):
            raise InputError(
                f"line {self.line_numbers[row]}: has {len(cells)} cells, not {self.width}"
            )

    def _numbers(self, cells: pl.DataFrame, columns: Sequence[int], triples: bool) -> Floats:
        import polars as pl

        # One long column costs a few calls, where hundreds of short ones would cost hundreds.
        text = pl.concat([cells.to_series(column) for column in columns])
        parts = 3 if triples else 1
        if triples:
            lost = text.is_null() | text.str.strip_chars().str.to_lowercase().is_in(
                [*MISSING, "0", "0.0"]
            )
            found = text.str.extract_groups(
                r"^\W*?([-+\w.]+)[/;, ]+([-+\w.]+)[/;, ]+([-+\w.]+)\W*$"
            )
            text = pl.concat(
                [p.fill_null(text).set(lost, "nan").rename("") for p in found.struct.unnest()]
            )
        values = text.cast(pl.Float64, strict=False)
        if values.null_count() > text.null_count():
            tidy = text.str.strip_chars(" \t\N{NO-BREAK SPACE}\"'").str.to_lowercase()
            tidy = tidy.str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"])
            values = tidy.cast(pl.Float64, strict=False)
            bad = (values.is_null() & ~tidy.is_in(MISSING)).arg_true()
            if len(bad):
                column, row = divmod(bad[0] % (len(cells) * len(columns)), len(cells))
                place = self.place(row, columns[column])
                raise InputError(f"{place}: {text[bad[0]][:40]!r} is not a number")
        return (
            values.to_numpy()
            .reshape(parts, len(columns), len(cells))
            .T.reshape(len(cells), parts * len(columns))
        )


def _has_numbers(line: str, count: int) -> bool:
    return len(re.findall(r"\d+", line[:4000])) >= count


def _is_units_row(cells: list[str]) -> bool:
    units = [cell for cell in cells if cell == "-" or cell.lower() not in MISSING]
    return len(units) > len(cells) / 2 and not any(map(is_number, cells))


def _is_sparse_row(line: str, separator: str, width: int) -> bool:
    cells = split_cells(line, separator) if line else []
    return len(cells) >= width and all(is_number(cell) for cell in cells if cell)
