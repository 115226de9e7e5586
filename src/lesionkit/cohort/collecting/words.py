"""The words by which people name masks and scans, and what is left of a name without them."""

import functools
import re
from collections.abc import Iterator

#: The letters and numbers of a name, whatever its letter case and separators.
Key = tuple[str, ...]

_OF_WHAT = r"(?:(?:tumou?r|lesion|manual|binary|true|ref|reference)[\W_]?)?"
MASK = (
    rf"{_OF_WHAT}(?:mask|msk|seg|segm|segmentation|label|labelmap|lbl|roi|voi|gt|dseg"
    r"|(?:ground[\W_]?)?truth|annotation|contour|outline|delineation|rtstruct|rtss)s?"
    r"(?:[\W_]?map)?"
)
_IMAGE = r"(?:image|img|scan|volume|vol)s?|imaging"
_OF_FOLDERS = r"data|inputs?|raw|rawdata|originals?|derivatives"
_SEQUENCE = (
    r"t[12][\W_]?(?:ce|c|gd|n|f|w|post|pre|flair)?|flair|pdw?|adc|dwi|swi|dce|stir|ct|pet|suv|mri?"
)


def _whole(words: str) -> re.Pattern[str]:
    """Not inside another word, but a capital may begin one: "tumorMask", "labelsTr"."""
    start, end = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))", r"(?:(?![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    return re.compile(rf"{start}(?i:{words}){end}")


_MASK_WORD = _whole(rf"(?:{MASK})+")
_IMAGE_WORD = _whole(_IMAGE)
_FOLDER_WORD = _whole(rf"(?:{MASK})+|{_IMAGE}|{_OF_FOLDERS}")
_SEQUENCE_WORD = re.compile(rf"{_whole(_SEQUENCE).pattern}(?![0-9])")
#: nnU-Net numbers the sequences of a case from _0000.
_CHANNEL = re.compile(r"(?<=.)_000[0-9]$")
_IMAGE_FOLDER = re.compile(rf"(?:{_IMAGE})(?:tr|ts|val?)?|{_OF_FOLDERS}", re.I)
_TOKEN = re.compile(r"[^\W\d_]+|\d+")


def mask_word_in(name: str) -> str | None:
    """The last, in lower case."""
    return next((word.lower() for word in reversed(_MASK_WORD.findall(name))), None)


def names_a_sequence(name: str) -> bool:
    return bool(_SEQUENCE_WORD.search(name))


@functools.lru_cache(maxsize=1024)
def mask_word_of_folders(folders: tuple[str, ...]) -> str | None:
    """The innermost that speaks of masks or of images decides."""
    for name in reversed(folders):
        if (word := mask_word_in(name)) or _IMAGE_WORD.search(name):
            return word
    return None


def is_folder_of_images(name: str) -> bool:
    """As against one that is named after a class."""
    return bool(_IMAGE_FOLDER.fullmatch(name))


def key_of(stem: str) -> Key:
    """The same for a scan and its mask: "volume-7" and "Segmentation_7" are both ("7",)."""
    return _tokens(_IMAGE_WORD.sub(" ", _MASK_WORD.sub(" ", stem)))


def key_without_sequence(stem: str) -> Key:
    """The same for all the sequences of a case."""
    return key_of(_SEQUENCE_WORD.sub(" ", stem))


def key_without_channel(stem: str) -> Key:
    return key_of(_CHANNEL.sub("", stem))


def shorter_keys_of_mask(stem: str) -> list[Key]:
    """For one that also says what it shows or who drew it: "x_mask_2", "x_liver_seg"."""
    words = list(_MASK_WORD.finditer(stem))
    key = key_of(stem[: words[-1].start()] if words else stem)
    if not key:  # the name of its scan comes after the word
        key = key_of(stem)
    return [key, *beginnings_of(key)]


def beginnings_of(key: Key) -> Iterator[Key]:
    """Without one more word each time. A number stays: "x_2" is another scan than "x"."""
    while key and not key[-1].isdecimal():
        key = key[:-1]
        yield key


@functools.lru_cache(maxsize=1024)
def key_of_folders(folders: tuple[str, ...]) -> tuple[Key, ...]:
    """The same for parallel folders, such as imagesTr and labelsTr."""
    return tuple(filter(None, (_tokens(_FOLDER_WORD.sub(" ", name)) for name in folders)))


def _tokens(text: str) -> Key:
    return tuple(_TOKEN.findall(text.casefold()))
