"""Classifiers on texture features."""
