"""Radiomics: the IBSI's image biomarkers of a region, from a scan and its mask."""
