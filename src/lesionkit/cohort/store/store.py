"""One command's results in one folder, for the length of a run."""

import contextlib
import functools
import itertools
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from lesionkit.cohort.cases import Case
from lesionkit.cohort.rows import Row
from lesionkit.cohort.store import format_1, identity, journal
from lesionkit.cohort.store.entries import Entry, Result, State
from lesionkit.cohort.store.files import FORMAT_1_COPY, OutputFolder, Written
from lesionkit.cohort.store.inputs import inputs_of
from lesionkit.cohort.store.journal import Contents
from lesionkit.cohort.store.lock import locked
from lesionkit.cohort.store.naming import Namer
from lesionkit.io.files import PARTIAL_PREFIX


class ResultStore:
    """Files are written into `staging`, and take their places only once the journal lists them.

    So a failure leaves the earlier files whole, and after a kill each file is known to be ours.

    Attributes:
        kept: The user's files that stood in the way of a file of the whole run, with its new name.
    """

    def __init__(self, folder: Path, command: str, staging: Path) -> None:
        self.folder, self.staging = folder, staging
        self.kept: dict[str, str] = {}
        self._files, self._journal = OutputFolder(folder), folder / (command + journal.SUFFIX)
        self._contents = _opened(self._journal)

    @classmethod
    @contextlib.contextmanager
    def opened(cls, folder: Path, command: str) -> Iterator[Self]:
        """Refuses a folder that another run is using."""
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            for leftover in folder.glob(f"{PARTIAL_PREFIX}*"):
                _delete(leftover)
            # A worker of a killed run may still be writing, so each run has a place of its own.
            staging = folder.absolute() / f"{PARTIAL_PREFIX}{os.urandom(8).hex()}"
            staging.mkdir()
            try:
                yield cls(folder, command, staging)
            finally:
                _delete(staging)

    @property
    def entries(self) -> Collection[Entry]:
        return self._contents.entries.values()

    @property
    def is_new(self) -> bool:
        return not (self._contents.entries or self._contents.run_files)

    def entries_for(
        self, cases: Sequence[Case], kinds: Sequence[str], origin: str, measures_masks: bool
    ) -> list[Entry]:
        """The entry of each case, which is new if the folder has none.

        Args:
            origin: A digest of the arguments that named the cases.
            measures_masks: True if an image with another mask is another measurement.
        """

        def may_replace(entry: Entry) -> bool:
            is_corrected = entry.origin == origin or not (entry.case.mask and entry.result)
            return is_corrected or not measures_masks

        self._files.inputs = _inputs_in(self.folder, cases)
        found = identity.matched(cases, identity.Index(self.entries, self.folder), may_replace)
        namer = Namer(cases, self._contents.entries, self.folder, kinds)
        entries, changed = [], []
        for case, entry in zip(cases, found, strict=True):
            entry = entry or Entry(namer.name(case), case, named_after=case.patient)
            described = (case, case.shown, identity.route_of(case, self.folder), origin)
            if entry.result and described != (
                entry.case,
                entry.case.shown,
                entry.route,
                entry.origin,
            ):
                changed.append(entry)
            entry.case, _, entry.route, entry.origin = described
            entries.append(self._contents.entries.setdefault(entry.name, entry))
        journal.add_entries(self._journal, changed)
        return entries

    def is_current(self, entry: Entry, parameters: Row) -> bool:
        """True if its result is for these parameters and its files as they are now."""
        result = entry.result
        if not (result and result.inputs):
            return False
        if (result.parameters, result.mask_name) != (parameters, entry.case.mask_name):
            return False
        try:
            inputs = inputs_of(entry.case, result.inputs)
        except OSError:
            return False
        if inputs.contents != result.inputs.contents or not self.has_files(entry):
            return False
        if inputs != result.inputs or entry.state is not State.DONE:
            result.inputs, result.mask = inputs, entry.case.mask
            self.note(entry, State.DONE)
        return True

    def has_files(self, entry: Entry) -> bool:
        """One that the user has changed counts, but not one that a killed run left unreplaced."""
        files = self._files
        return all(
            files.has(file.name)
            and not (files.is_changed(file) and files.found(file.name, entry.replaced))
            for file in entry.files.values()
        )

    def add(self, entry: Entry, result: Result) -> None:
        """`result` lists its files as they lie in `staging`."""
        staged, own = result.files, [*entry.files.values(), *entry.replaced]
        placings = {kind: self._files.place_for(file, own) for kind, file in staged.items()}
        result.files = {kind: placing.file for kind, placing in placings.items()}
        passed = (name for placing in placings.values() for name in placing.passed)
        taken = {file.name for file in result.files.values()}
        entry.kept = sorted({*self.kept_files(entry), *passed} - taken)

        old = entry.result
        if old and (old.parameters, old.rows) != (result.parameters, result.rows):
            entry.earlier.append(replace(old, inputs=None, files={}))
        # One that was passed over is the user's from now on, also if it is only their input.
        own = [file for file in own if file.name not in entry.kept]
        entry.replaced = self._files.giving_way(own, result.files.values())
        entry.result, entry.former = result, None
        self.note(entry, State.DONE)

        for kind, file in result.files.items():
            self._files.put(self.staging / staged[kind].name, file, entry.replaced)
        self._files.remove([file for file in entry.replaced if file.name not in taken])

    def note(self, entry: Entry, state: State, error: str | None = None) -> None:
        """Its result, if it has one, stays."""
        entry.state, entry.error = state, error
        journal.add_entries(self._journal, [entry])

    def kept_files(self, entry: Entry) -> list[str]:
        """Those under the case's name that are the user's: changed by hand, or never ours."""
        changed = (
            file.name
            for file in entry.files.values()
            if self._files.is_changed(file) and not self._files.found(file.name, entry.replaced)
        )
        return sorted({*changed, *filter(self._files.has, entry.kept)})

    def publish(self, names: Iterable[str]) -> dict[str, Path]:
        """Moves files that cover the whole run out of `staging`, and tells where each went."""
        run_files, names = self._contents.run_files, list(names)
        for name in names:
            own = run_files.get(name, [])
            file, passed = self._files.place_for(Written.of(self.staging, name), own)
            self.kept |= dict.fromkeys(passed, file.name)
            run_files[name] = [file, *self._files.giving_way(own, [file])]
        journal.add_run_files(self._journal, run_files)
        for name in names:
            file, *old = run_files[name]
            self._files.put(self.staging / name, file, old)
            self._files.remove([each for each in old if each.name != file.name])
        return {name: self.folder / run_files[name][0].name for name in names}

    def presume(self, names: Iterable[str]) -> None:
        """Takes these for our own, in a folder whose command kept no journal in format 1."""
        for name in names:
            if (self.folder / name).is_file():
                self._contents.run_files.setdefault(name, [format_1.presumed(self.folder, name)])
        journal.add_run_files(self._journal, self._contents.run_files)

    def set_aside(self, subfolder: str) -> Path | None:
        """Moves the last run's files into a numbered folder in `subfolder`, and returns that."""
        own = [file for files in self._contents.run_files.values() for file in files]
        names = {file.name for file in own if self._files.found(file.name, [file])}
        numbered = (f"{subfolder}/{number}" for number in itertools.count(1))
        place = next(itertools.filterfalse(self._files.has, numbered))
        for name in names:
            (self.folder / place).mkdir(parents=True, exist_ok=True)
            self._files.move(name, f"{place}/{name}")
        return self.folder / place if names else None


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _opened(path: Path) -> Contents:
    version = journal.format_of(path) if path.exists() else journal.FORMAT
    if version is None:
        raise ValueError(
            f"{path} is damaged or was written by a newer lesionkit; "
            "upgrade, or choose another output folder"
        )
    if version == 1:
        contents = format_1.migrated(path)
        shutil.copy2(path, path.with_name(FORMAT_1_COPY + path.name))
    else:
        contents = journal.read(path) if path.exists() else Contents()
    if not contents.is_tidy:
        journal.write(path, contents)
    return contents


def _inputs_in(folder: Path, cases: Sequence[Case]) -> set[str]:
    """An earlier result may now be an input, such as a mask that serves as the truth."""
    home, resolved = folder.resolve(), functools.cache(Path.resolve)
    given = (Path(path) for case in cases for path in case.paths if path)
    paths = (path.resolve() if path.is_symlink() else path for path in given)
    return {path.name for path in paths if resolved(path.parent) == home}
