"""The TOML file of `lesionkit radiomics`, whose keys are the options of `lesionkit.radiomics`."""

import json
import math
import re
from pathlib import Path
from typing import Any

from lesionkit._version import __version__
from lesionkit.biomarkers.settings import Settings
from lesionkit.cohort.rows import Row

KEYS = (*Settings._fields, "label", "spacing")

_MAY_BE_TRUE_OR_FALSE = ("round_values", "merge_slices", "normalize")
#: What PyRadiomics and the command line call them, where that is spelt too differently to guess.
_KEYS_BY_OTHER_NAMES = {
    "bincount": "levels",
    "bins": "levels",
    "featureclass": "families",
    "force2d": "slice_axis",
    "force2ddimension": "slice_axis",
    "imagetype": "filters",
    "interpolator": "order",
    "maskname": "label",
    "perlabel": "label",
    "resampledpixelspacing": "resample",
    "resegmentrange": "value_range",
}
#: Settings of PyRadiomics whose names are near to a key that does something else.
_NOT_OFFERED = {
    "removeoutliers": "clips the normalised image, which outliers does not",
    "resegmentshape": "re-segments the shape too, which value_range does not",
}


def read(path: Path) -> Row:
    """Its keys are known ones. Their values are yet to be checked."""
    import tomllib

    try:
        text = path.read_text(encoding="utf-8-sig")
        options = tomllib.loads(text)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not a TOML file: it is not text in UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(
            f"{path} is not valid TOML: {error}{_line_at_fault(text, str(error))}; write each "
            'setting as in bin_width = 25 or families = ["glcm"]'
        ) from None
    for key, value in options.items():
        if key not in KEYS:
            raise ValueError(f"{path} has the unknown key {key!r}; {_advice(key, value)}")
        if isinstance(value, bool) and key not in _MAY_BE_TRUE_OR_FALSE:
            raise ValueError(f"{path}: {key} cannot be {_value(value)}; give a value, or omit it")
        if isinstance(value, dict) and key != "filters":
            raise ValueError(f"{path}: {key} cannot be a table; write it as {key} = ...")
    return options


def plain(settings: Settings) -> Row:
    """Those that decide the numbers, as JSON, in which an open end of the range is null."""
    options = settings.options()
    if settings.value_range:
        options["value_range"] = [None if math.isinf(end) else end for end in settings.value_range]
    return options


def text_of(parameters: Row) -> str:
    """A file that `read` takes, from the parameters of a run."""
    options = dict(parameters)
    if name := options.get("mask_name"):
        options["label"] = int(name) if name.isdecimal() else name
    if ends := options.get("value_range"):
        pairs = zip(ends, (-math.inf, math.inf), strict=True)
        options["value_range"] = [open_end if end is None else end for end, open_end in pairs]
    lines = [f"# The settings of a run of lesionkit {__version__}, for radiomics --settings."]
    if "volume" in options:
        lines.append(f"# It also had --volume {options['volume']}.")
    lines += [f"{key} = {_value(options[key])}" for key in KEYS if key in options]
    return "\n".join(lines) + "\n"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(each)}" for key, each in value.items()) + " }"
    if not isinstance(value, list | tuple):
        return repr(value) if type(value) is float else json.dumps(value, ensure_ascii=False)
    if value and isinstance(value[0], dict):
        return "[\n" + "".join(f"  {_value(each)},\n" for each in value) + "]"
    return "[" + ", ".join(map(_value, value)) + "]"


def _line_at_fault(text: str, error: str) -> str:
    lines, number = text.rstrip().split("\n"), re.search(r"at line (\d+)", error)
    line = lines[min(int(number[1]), len(lines)) - 1] if number else lines[-1]
    return f", in {line.strip()[:80]!r}"


def _advice(key: str, value: Any) -> str:
    import difflib

    if key == "backend":
        return "the command always runs on the CPU, so omit it"
    plain_key = re.sub(r"[\W_]", "", key.lower())
    if plain_key in _NOT_OFFERED:
        return f"that setting of PyRadiomics {_NOT_OFFERED[plain_key]}, and is not offered"
    known = {name.replace("_", ""): name for name in KEYS} | _KEYS_BY_OTHER_NAMES
    if nearest := difflib.get_close_matches(plain_key, known, 1):
        return f"did you mean {known[nearest[0]]!r}?"
    if isinstance(value, dict):
        return f"the settings go at the top of the file, with no [{key}] above them"
    return f"the keys are {', '.join(KEYS)}"
