"""Tells the masks from the scans that were found, and gives each scan its mask."""

import collections
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lesionkit import io
from lesionkit.cohort.cases import Case, Choices, counted
from lesionkit.cohort.collecting import words
from lesionkit.cohort.collecting.found import Found, absolute
from lesionkit.cohort.collecting.matching import Fit, Name, Scans, named_after_others, names_of
from lesionkit.io.files import is_dicom
from lesionkit.io.formats import FORMATS
from lesionkit.io.label_maps import holds_labels

_MOST_NAMED = 3
_USE_A_MANIFEST = "say which belong together in a manifest with the columns image and mask"
_NO_MASK = f"it has no mask, though there are masks among the scans; add one, or {_USE_A_MANIFEST}"


def paired(found: Sequence[Found], choices: Choices) -> dict[Found, Case]:
    """The case of each scan, and of each mask that cannot be given to one."""
    if choices.mask and choices.mask.is_file():
        found = [
            each for each in found if each.is_given or each.case.image != absolute(choices.mask)
        ]
    names = names_of(found)
    masks = _masks_among(found, names)
    scans = [each for each in found if each not in masks]
    if not scans and all(each.is_given for each in found):
        return {each: each.case for each in found}  # they can only be meant as images
    has_mask_folders = any(names[mask].is_in_mask_folder for mask in masks)
    cases = {
        scan: replace(scan.case, label=_label(scan, has_mask_folders), may_be_a_mask=len(found) > 1)
        for scan in scans
    }
    if choices.masks == "unused" or choices.mask:
        if masks:
            choices.tell(f"Left out {counted(len(masks), 'mask')} that lay among the scans.")
        return cases

    masks_of, strays = _masks_by_scan(masks, scans, names)
    for scan, own in masks_of.items():
        if len(own) == 1:
            mask = own[0].case.image
            cases[scan] = replace(cases[scan], mask=mask, is_mask_found=True, may_be_a_mask=False)
        elif choices.masks == "measured":
            problem = f"{len(own)} masks fit it: {_listed(own)}; {_USE_A_MANIFEST}"
            cases[scan] = replace(cases[scan], problem=problem)
    if choices.masks == "measured" and (masks or masks_of):
        bare = [scan for scan in scans if scan not in masks_of and not scan.case.problem]
        cases |= {scan: replace(cases[scan], problem=_NO_MASK) for scan in bare}
    _tell_pairs(masks_of, choices)
    return cases | strays


def _masks_among(found: Sequence[Found], names: dict[Found, Name]) -> dict[Found, None]:
    """A word for a mask is enough if its scan is there. Otherwise the values decide."""
    derived = named_after_others(names)
    suspects = dict.fromkeys(
        each for each in found if each.is_segments or names[each].word or each in derived
    )
    if not suspects:
        return {}
    scans = Scans((each for each in found if each not in suspects), names)

    def is_mask(suspect: Found) -> bool:
        if suspect.is_segments:
            return True
        name, fit = names[suspect], scans.fit(suspect)
        may_be_a_crop = name.word in ("roi", "rois", "voi", "vois")
        if name.word and not may_be_a_crop and (fit.is_close or (fit.is_shared and not name.key)):
            return True
        case = suspect.case
        return not case.problem and holds_labels(case.files or case.image)

    return dict.fromkeys(filter(is_mask, suspects))


def _masks_by_scan(
    masks: dict[Found, None], scans: list[Found], names: dict[Found, Name]
) -> tuple[dict[Found, list[Found]], dict[Found, Case]]:
    """The second has the masks that fit no scan, or several."""
    masks_of = collections.defaultdict(list, {s: [s] for s in scans if _holds_its_mask(s.case)})
    strays = {}
    if masks:
        _read_uids(masks, scans)
        index = Scans((scan for scan in scans if scan not in masks_of), names)
        for mask, fit in _told_apart_by_format({mask: index.fit(mask) for mask in masks}):
            if fit.is_shared and mask.case.series is None:
                for scan in fit.scans:
                    masks_of[scan].append(mask)
            else:
                strays[mask] = replace(mask.case, problem=_why_not_paired(fit))
    return dict(masks_of), strays


def _told_apart_by_format(fits: dict[Found, Fit]) -> Iterator[tuple[Found, Fit]]:
    """x.png and x.nii.gz may each have an x_mask of their own format."""

    def suffix(found: Found) -> str:
        return io.suffix_of(Path(found.case.image)) or ""

    rivals = collections.defaultdict(list)
    for mask, fit in fits.items():
        if fit.scans and not fit.is_shared:
            rivals[fit.scans[0]].append(mask)
    for mask, fit in fits.items():
        masks = rivals.get(fit.scans[0], ()) if fit.scans else ()
        if not fit.is_shared and 0 < len(masks) == len(fit.scans) <= len(FORMATS):
            scans = {suffix(scan): scan for scan in fit.scans}
            if sorted(scans) == sorted(map(suffix, masks)):
                yield mask, Fit([scans[suffix(mask)]], is_shared=True)
                continue
        yield mask, fit


def _read_uids(masks: dict[Found, None], scans: list[Found]) -> None:
    if segments := [mask for mask in masks if mask.is_segments and _is_dicom_file(mask)]:
        from lesionkit.cohort.collecting.series import uids_of  # it imports pydicom

        for each in (*segments, *(s for s in scans if s.is_given and _is_dicom_file(s))):
            each.uids = uids_of(Path(each.case.image))


def _is_dicom_file(found: Found) -> bool:
    path = Path(found.case.image)
    return not io.suffix_of(path) and path.is_file() and is_dicom(path)


def _holds_its_mask(case: Case) -> bool:
    """As the MAT files of the Figshare set do."""

    def has(variable: str) -> bool:
        try:
            io.read(case.image, variable=variable)
        except (ValueError, OSError):
            return False
        return True

    is_matlab = case.image.lower().endswith(".mat")
    return is_matlab and (has("tumorMask") or has("mask")) and (has("image") or has("img"))


def _why_not_paired(fit: Fit) -> str:
    if len(fit.scans) > 1:
        scans = f"{len(fit.scans)} scans: {_listed(fit.scans)}"
        return f"it is a mask, and fits {scans}; {_USE_A_MANIFEST}"
    if fit.scans:
        return "it is a mask, but shares its folder with other series; give it a folder of its own"
    return f"it is a mask, but its scan was not found; {_USE_A_MANIFEST}"


def _listed(found: Sequence[Found]) -> str:
    more = ["and more"] if len(found) > _MOST_NAMED else []
    return ", ".join([*(each.case.title for each in found[:_MOST_NAMED]), *more])


def _label(scan: Found, has_mask_folders: bool) -> str:
    """The first subfolder gives it, but images/ beside masks/ is no class."""
    classes = (
        name
        for name in scan.subfolders
        if not (has_mask_folders and words.is_folder_of_images(name))
    )
    return next(classes, "")


def _tell_pairs(masks_of: dict[Found, list[Found]], choices: Choices) -> None:
    if masks := [own[0] for own in masks_of.values() if len(own) == 1]:
        choices.tell(
            f"Paired {counted(len(set(masks)), 'mask')} with {counted(len(masks), 'scan')}."
        )
    several = [scan for scan, own in masks_of.items() if len(own) > 1]
    if several and choices.masks == "scored":
        choices.tell(f"Not scored, as several masks fit: {_listed(several)}; {_USE_A_MANIFEST}.")
