"""An output folder as a store of results, which loses nothing that it did not make itself."""

from lesionkit.cohort.store.entries import Entry, Result, State
from lesionkit.cohort.store.listing import EARLIER_MODELS, entries_in, run_file_in, written_in
from lesionkit.cohort.store.store import ResultStore

__all__ = [
    "EARLIER_MODELS",
    "Entry",
    "Result",
    "ResultStore",
    "State",
    "entries_in",
    "run_file_in",
    "written_in",
]
