"""What the radiomics kernels take, and the columns of their tables."""

from typing import Literal, NamedTuple

from lesionkit._native import cpu

#: Its attributes name the IBSI's 18 statistics, and then `pixels` and `whole`.
StatisticColumn = cpu.StatisticColumn
BoxColumn = cpu.BoxColumn

Slicing = Literal["none", "apart", "merged"]


class LevelRequest(NamedTuple):
    """Which features of grey levels are wanted, and how their matrices are put together.

    Attributes:
        families: Of "histogram", "glcm", "glrlm", "glszm", "gldzm", "ngtdm" and "ngldm".
        slicing: Unless it is "none", neighbours lie within each plane of the last two axes. The
            planes' features are averaged if they stay "apart", or their matrices are "merged".
        skipped_runs: Bit k leaves out the runs along the k-th of `EARLIER_NEIGHBOURS`.
        counts_lone_tones: Whether a pixel with no neighbour counts in the NGTDM.
    """

    families: tuple[str, ...]
    slicing: Slicing = "none"
    merge_directions: bool = False
    skipped_runs: int = 0
    counts_lone_tones: bool = False


#: The steps to the neighbours that come earlier in raster order. The last 4 are in the plane.
EARLIER_NEIGHBOURS = tuple((k // 9 - 1, k // 3 % 3 - 1, k % 3 - 1) for k in range(13))
