"""Figures, for notebooks and for the report."""
