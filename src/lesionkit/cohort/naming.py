"""Output names that collide neither with each other, nor with an input or an earlier result."""

import collections
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from lesionkit.cohort.cases import Case
from lesionkit.cohort.journal import Identities, Record, stored_source
from lesionkit.cohort.keys import digest

_LONGEST_STEM = 150
_HASH_LENGTH = 10


def assign_names(
    cases: list[Case],
    sources: list[Identities],
    earlier: Iterable[Record],
    folder: Path,
    kinds: tuple[str, ...],
) -> list[str]:
    """A case is named after its file, then after its folder too, and at last with a hash."""
    known = {identity: record.name for record in earlier for identity in record.identities}
    taken = {name.casefold() for name in known.values()}
    present = {name.casefold() for name in os.listdir(folder)}  # noqa: PTH208
    stems = _stems_of(cases)
    counts = collections.Counter(map(str.casefold, stems))

    given = _inputs_in(folder, cases)

    def spares(files: set[str], name: str) -> bool:
        return files.isdisjoint(map(str.casefold, possible_files(name, kinds).values()))

    def is_free(name: str) -> bool:
        return name.casefold() not in taken and spares(present, name)

    names: dict[Identities, str] = {}
    used = set()
    for case, stem, source in zip(cases, stems, sources, strict=True):
        if source in names:
            continue
        own = (known[identity] for identity in source if identity in known)
        name = next((name for name in own if name not in used and spares(given, name)), None)
        if name is None:
            is_unique = counts[stem.casefold()] == 1
            name = next(filter(is_free, _new_names(case, stem, source, is_unique)))
        names[source] = name
        used.add(name)
        taken.add(name.casefold())
    return [names[source] for source in sources]


def possible_files(name: str, kinds: tuple[str, ...]) -> dict[str, str]:
    endings = (f"{kind}{suffix}" for kind in kinds for suffix in (".png", ".nii.gz", ".dcm"))
    return {ending: f"{name}_{ending}" for ending in endings}


def refuse_overwriting(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    if clashes := {path.resolve() for path in inputs} & {path.resolve() for path in outputs}:
        raise ValueError(f"the output would overwrite the input {clashes.pop()}; change -o")


def _stems_of(cases: list[Case]) -> list[str]:
    """A segment's name counts only where one image comes with several."""
    names = collections.defaultdict(set)
    for case in cases:
        names[case.image, case.stem].add(case.mask_name)
    return [c.stem_with_mask_name if len(names[c.image, c.stem]) > 1 else c.stem for c in cases]


def _new_names(
    case: Case, stem: str, identities: Identities, is_stem_unique: bool
) -> Iterator[str]:
    """The best first, and without end."""
    stem = _shortened(stem)
    with_folder = _shortened(f"{Path(case.image).parent.name}_{stem}")
    if not is_stem_unique:
        yield with_folder
    elif stem:  # a file called ".png" has none
        yield from (stem, with_folder)
    hashed = ""
    while True:  # each is the salt of the next
        hashed = f"{stem}_{digest([stored_source(identities), hashed])[:_HASH_LENGTH]}"
        yield hashed


def _inputs_in(folder: Path, cases: list[Case]) -> set[str]:
    """An earlier result may now be an input, such as a mask that was corrected by hand."""
    home = folder.resolve()
    paths = (Path(path).resolve() for case in cases for path in case.paths if path)
    return {path.name.casefold() for path in paths if path.parent == home}


def _shortened(stem: str) -> str:
    return stem.encode(errors="replace")[:_LONGEST_STEM].decode(errors="ignore")
