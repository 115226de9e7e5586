"""The tuned numbers of the search for masses."""

from dataclasses import dataclass, field

from lesionkit.finding.mammogram.pectoral import PectoralSettings


@dataclass(frozen=True)
class MammogramSettings:
    """Levels are multiples of the breast's median. Lengths and sigmas are in cells of the working
    grid, or in a blob's radii where they say so.

    The values were chosen on the films of every second woman in mini-MIAS.
    """

    # The breast on its working grid.

    #: The side of a cell.
    cell_mm: float = 0.8
    pectoral: PectoralSettings = field(default_factory=PectoralSettings)
    #: The muscle is widened by this much,
    muscle_margin: float = 2
    #: and then the tissue is kept this far from it and from the skin.
    skin_margin: float = 2
    #: An opening of this radius removes vessels, ligaments and calcifications.
    vessel_radius: float = 2
    #: Of the image that slopes and outlines are taken from.
    fine_sigma: float = 1.2
    #: A slope of this much level per cell has half a say in the convergence.
    weak_slope: float = 1e-3
    #: Added to the standard deviation of the tissue's levels, so that it is never zero.
    least_spread: float = 0.02

    # Blobs.

    #: Masses from 6 to 35 mm across.
    radii: tuple[float, ...] = (4, 5.6, 8, 11, 16, 22)
    #: In radii. A blob is a peak of the difference between the Gaussian means with these sigmas.
    center_sigma: float = 0.5
    surround_sigma: float = 1.1
    #: A peak is the highest within this many radii, and within at least this many cells.
    peak_reach: float = 0.5
    least_peak_reach: float = 3
    #: A blob that rises by less level than this is neither located nor outlined.
    least_contrast: float = 1e-3
    #: A peak lies this many cells, and a further this many radii, inside the tissue.
    depth: float = 1
    depth_in_radii: float = 0.3
    #: Blobs are one mass if they lie within this many of the larger one's radii.
    separation: float = 1.2
    #: The number of the best blobs that are passed on.
    most_seeds: int = 8

    # The evidence for a mass.

    #: The number of directions in which a blob is examined.
    rays: int = 24
    #: In radii: where its surroundings are sampled, and the sigma of their smoothing.
    ring: float = 1.6
    ring_sigma: float = 0.3
    #: A ray that ends outside the tissue counts with this share of the mean drop.
    unknown_share: float = 0.5
    #: The contrast is the drop on the weakest ray after this many, since a ridge of glandular
    #: tissue has two sides on which it does not drop,
    ignored_rays: int = 4
    #: plus this share of the mean drop.
    usual_weight: float = 0.5
    #: In radii: where its slopes are sampled.
    flanks: tuple[float, ...] = (0.5, 0.7, 0.9, 1.1, 1.3)
    #: The greatest density that counts, in standard deviations above the tissue's mean.
    most_density: float = 4
    #: The evidence is the contrast times exp of these weights times their features: the mean
    #: cosine between the slopes and the way to the centre, the density, and the log of the radius.
    convergence_weight: float = 2.5
    density_weight: float = 0.25
    size_weight: float = 0.25
    #: The evidence that scores 0.5. A quarter of normal films have a blob with this much.
    convincing: float = 3.3

    # The outline.

    #: A box is scored as a blob whose radius is within these limits.
    least_box_radius: float = 2
    most_box_radius: float = 40
    #: In radii: how far from the centre the outline may reach.
    outline_reach: float = 2
    #: In radii: the blob's level is the mean within the first, its surroundings' beyond the second.
    inner: float = 0.6
    outer: float = 1.2
    #: In radii: beyond this, a cell must be ever brighter to be inside, which keeps the outline
    #: near the blob.
    free_reach: float = 0.9
