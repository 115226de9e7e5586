"""The IBSI's ways of aggregating, as options of `glcm_features` and `radiomics`."""

#: By the end of a feature's tag.
AGGREGATIONS = {
    "2D_avg": {"slice_axis": 0},
    "2D_comb": {"slice_axis": 0, "aggregate": "merge"},
    "2_5D_avg": {"slice_axis": 0, "merge_slices": True},
    "2_5D_comb": {"slice_axis": 0, "merge_slices": True, "aggregate": "merge"},
    "3D_avg": {},
    "3D_comb": {"aggregate": "merge"},
}
