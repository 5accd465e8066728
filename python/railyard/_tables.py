"""CSV files as pandas frames. pandas is imported only here, and only when a table is asked for."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from .errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

# The apostrophe that keeps a spreadsheet from running a cell.
_PROTECTION = re.compile(r"\A'(?=[' ]*[=+\-@\t\r])")


def _unprotected(cell: str) -> str:
    return _PROTECTION.sub("", cell)


def _is_plain_number(label: str) -> bool:
    """Whether it would come back the same from a number, as 007 would not."""
    return re.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?", label) is not None


def read_table(contents: bytes, place: str, texts: Collection[str],
               labels: Collection[str] = ()) -> DataFrame:
    """The columns `texts` stay text. So do `labels`, unless all are distinct as numbers."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError("railyard's tables need pandas: pip install pandas, or on Debian "
                          "apt-get install python3-pandas") from error
    try:
        text = contents.decode(errors="replace")
        names = [_unprotected(name) for name in next(csv.reader(io.StringIO(text)), [])]
        verbatim = [i for i, name in enumerate(names) if name in texts or name in labels]
        frame = pandas.read_csv(
            io.StringIO(text), dtype={i: str for i in verbatim}, float_precision="round_trip",
            keep_default_na=False, index_col=False,
            na_values={i: ["", "nan", "-nan"] for i in range(len(names)) if i not in verbatim})
    except (ValueError, csv.Error) as error:
        raise InputError(f"{place}: {str(error).strip()}, expected CSV", place) from None
    for i, key in enumerate(frame.columns):
        if i in verbatim:
            column = frame[key] = frame[key].fillna("").map(_unprotected)
            distinct = set(column)
            if (names[i] in labels and all(map(_is_plain_number, distinct))
                    and len(set(map(float, distinct))) == len(distinct)):
                frame[key] = pandas.to_numeric(column)
        elif frame.empty:
            frame[key] = frame[key].astype(float)
    frame.columns = [_unprotected(key) for key in frame.columns]
    return frame
