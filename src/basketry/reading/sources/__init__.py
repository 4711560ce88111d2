"""Bytes, files and frames as tables of columns."""
