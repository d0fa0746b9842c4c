"""A small table, and what a run of the command leaves behind."""

import csv
import io
from typing import NamedTuple

# A loan is repaid if the income is over 30, unless it was made in Zürich.
LOANS = "city,income,repaid\n" + "".join(
    f"{city},{income}.5,{'yes' if income >= 30 and city != 'Zürich' else 'no'}\n"
    for city in ("Bern", "Paris", "Zürich")
    for income in (*range(10, 20), *range(40, 60))
)


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))

    def refused(self, *parts):
        """Say whether the command failed with one line, which holds all these parts."""
        is_one_line = self.err.startswith("foldtree: error: ") and self.err.count("\n") == 1
        is_clear = is_one_line and all(part in self.err for part in parts)
        return self.status != 0 and not self.out and is_clear
