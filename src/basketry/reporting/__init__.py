"""Plots for a notebook and the HTML report, drawn by the same code."""

from basketry.reporting.plotting import plot
from basketry.reporting.report import write_report

__all__ = ["plot", "write_report"]
