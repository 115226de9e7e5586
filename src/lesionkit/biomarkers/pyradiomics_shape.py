"""PyRadiomics' default shape features, by its names and its definitions."""

import math

import numpy as np

from lesionkit.biomarkers import meshes
from lesionkit.biomarkers.morphology import axis_lengths, circularity, measure, ratio, sphericity
from lesionkit.biomarkers.region import Region
from lesionkit.reference.shapes import measures
from lesionkit.reference.shapes.measures import ShapeColumn


def pyradiomics_features(region: Region) -> dict[str, float]:
    """Its 14 "shape" features for axes z, y and x, or its 9 "shape2D" ones for y and x.

    They come in its order, which is that of the alphabet.
    """
    patterns, shape = measure(region, enclose=False)
    major, minor, least = axis_lengths(shape)
    filled = shape[ShapeColumn.VOXELS] * math.prod(region.spacing)
    if len(region.spacing) == 2:
        area, perimeter = meshes.area_and_perimeter(patterns, region.spacing)
        return {
            "Elongation": ratio(minor, major),
            "MajorAxisLength": major,
            "MaximumDiameter": shape[ShapeColumn.DIAMETER],
            "MeshSurface": area,
            "MinorAxisLength": minor,
            "Perimeter": perimeter,
            "PerimeterSurfaceRatio": ratio(perimeter, area),
            "PixelSurface": filled,
            "Sphericity": circularity(area, perimeter),
        }
    volume, area = meshes.volume_and_area(patterns, region.spacing, pyradiomics=True)
    diameters = np.empty((1, 3))
    region.backend.run(measures.plane_diameters, region.shape_mask[None], region.spacing, diameters)
    at_one_z, at_one_y, at_one_x = diameters.tolist()[0]
    return {
        "Elongation": ratio(minor, major),
        "Flatness": ratio(least, major),
        "LeastAxisLength": least,
        "MajorAxisLength": major,
        "Maximum2DDiameterColumn": at_one_y,
        "Maximum2DDiameterRow": at_one_x,
        "Maximum2DDiameterSlice": at_one_z,
        "Maximum3DDiameter": shape[ShapeColumn.DIAMETER],
        "MeshVolume": volume,
        "MinorAxisLength": minor,
        "Sphericity": sphericity(volume, area),
        "SurfaceArea": area,
        "SurfaceVolumeRatio": ratio(area, volume),
        "VoxelVolume": filled,
    }
