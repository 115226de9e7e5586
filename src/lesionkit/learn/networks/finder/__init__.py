"""Trains the "t1ce" model. Only this package needs torch."""
