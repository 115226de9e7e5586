"""The families of features, and the IBSI's tag for each feature."""

import functools
from collections.abc import Iterable
from typing import Any

_STATISTICS = "mean var skew kurt median min p10 p90 max {}iqr range mad rmad medad cov qcod"


def _tags(prefix: str, names: str) -> tuple[str, ...]:
    return tuple(f"{prefix}_{name}" for name in names.split())


#: In the IBSI's order. The tags of "morphology" depend on the number of axes.
TAGS: dict[str, tuple[str, ...]] = {
    "morphology": (),
    "autocorrelation": _tags("morph", "moran_i geary_c"),
    "local_intensity": _tags("loc", "peak_loc peak_glob"),
    "statistics": _tags("stat", _STATISTICS.format("") + " energy rms"),
    "histogram": _tags(
        "ih",
        _STATISTICS.format("mode ") + " entropy uniformity max_grad max_grad_g min_grad min_grad_g",
    ),
    "ivh": _tags("ivh", "v10 v90 i10 i90 diff_v10_v90 diff_i10_i90 auc"),
    "glcm": _tags(
        "cm",
        "joint_max joint_avg joint_var joint_entr diff_avg diff_var diff_entr sum_avg sum_var "
        "sum_entr energy contrast dissimilarity inv_diff inv_diff_norm inv_diff_mom "
        "inv_diff_mom_norm inv_var corr auto_corr clust_tend clust_shade clust_prom info_corr1 "
        "info_corr2",
    ),
    "glrlm": _tags(
        "rlm",
        "sre lre lgre hgre srlge srhge lrlge lrhge glnu glnu_norm rlnu rlnu_norm r_perc gl_var "
        "rl_var rl_entr",
    ),
    "glszm": _tags(
        "szm",
        "sze lze lgze hgze szlge szhge lzlge lzhge glnu glnu_norm zsnu zsnu_norm z_perc gl_var "
        "zs_var zs_entr",
    ),
    "gldzm": _tags(
        "dzm",
        "sde lde lgze hgze sdlge sdhge ldlge ldhge glnu glnu_norm zdnu zdnu_norm z_perc gl_var "
        "zd_var zd_entr",
    ),
    "ngtdm": _tags("ngt", "coarseness contrast busyness complexity strength"),
    "ngldm": _tags(
        "ngl",
        "lde hde lgce hgce ldlge ldhge hdlge hdhge glnu glnu_norm dcnu dcnu_norm dc_perc gl_var "
        "dc_var dc_entr dc_energy",
    ),
}
PYRADIOMICS = ("morphology", "statistics", "glcm", "glrlm", "glszm", "ngtdm", "ngldm")
TEXTURE = ("glcm", "glrlm", "glszm", "gldzm", "ngtdm", "ngldm")
DEFAULT = tuple(name for name in TAGS if name not in ("autocorrelation", "local_intensity"))

_GROUPS = {"all": tuple(TAGS), "default": DEFAULT, "texture": TEXTURE}
#: The prefixes of the tags, and PyRadiomics' names.
_OTHER_NAMES = {
    "morph": "morphology",
    "shape": "morphology",
    "loc": "local_intensity",
    "stat": "statistics",
    "firstorder": "statistics",
    "ih": "histogram",
    "intensity_histogram": "histogram",
    "intensity_volume_histogram": "ivh",
    "cm": "glcm",
    "rlm": "glrlm",
    "szm": "glszm",
    "dzm": "gldzm",
    "ngt": "ngtdm",
    "ngl": "ngldm",
    "gldm": "ngldm",
}


def checked_families(families: Any, is_ibsi: bool) -> tuple[str, ...]:
    """Each once, in the IBSI's order. A group stands for those of it that the preset has."""
    if families is None:
        return DEFAULT if is_ibsi else PYRADIOMICS
    is_one = isinstance(families, str) or not isinstance(families, Iterable)
    return _families_named(tuple(map(str, [families] if is_one else families)), is_ibsi)


@functools.lru_cache(maxsize=64)
def _families_named(names: tuple[str, ...], is_ibsi: bool) -> tuple[str, ...]:
    if not names:
        raise ValueError("families is empty; name at least one, or leave it out")
    offered = tuple(TAGS) if is_ibsi else PYRADIOMICS
    wanted: set[str] = set()
    for given in names:
        name = given.strip().lower().replace(" ", "_").replace("-", "_")
        name = _OTHER_NAMES.get(name, name)
        if name in TAGS and name not in offered:
            raise ValueError(
                f"PyRadiomics has no family {name!r}; it has 'shape', 'firstorder', 'glcm', "
                "'glrlm', 'glszm', 'gldm' and 'ngtdm'"
            )
        if name not in TAGS and name not in _GROUPS:
            choices = ", ".join(map(repr, [*offered, *_GROUPS]))
            raise ValueError(
                f"families has {given!r}, but each must be one of {choices}{_advice(name, offered)}"
            )
        wanted.update(_GROUPS.get(name, [name]))
    return tuple(name for name in offered if name in wanted)


def _advice(name: str, offered: tuple[str, ...]) -> str:
    import difflib

    if "," in name:
        return "; give several as a list"
    known = {each: each for each in (*offered, *_GROUPS)}
    known |= {other: family for other, family in _OTHER_NAMES.items() if family in offered}
    # Among names as alike as these, two swapped letters would lead difflib astray.
    nearest = [each for each in known if sorted(each) == sorted(name)]
    nearest += difflib.get_close_matches(name, known, 1)
    return f"; did you mean {known[nearest[0]]!r}?" if nearest else ""
