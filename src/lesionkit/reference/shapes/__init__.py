"""The definitions behind the morphological features, for NumPy alone."""
