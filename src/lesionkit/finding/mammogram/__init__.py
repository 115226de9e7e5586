"""Mammograms: a mass is a dense blob that stands out on nearly every side."""
