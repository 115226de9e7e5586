"""Trains the models of `find_tumor`."""
