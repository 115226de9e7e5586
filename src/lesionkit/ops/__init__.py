"""The public operations, with one module for each topic."""
