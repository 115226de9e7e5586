"""Trains the "t1ce" model of `find_tumor`."""
