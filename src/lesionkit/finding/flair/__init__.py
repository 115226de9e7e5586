"""FLAIR without the skull: a tumour with its oedema is a thick region that is brighter than the
tissue around it, and than the same place in the other hemisphere.
"""
