"""What every operation shares: images and their geometry, checks, array frameworks, and Dask."""
