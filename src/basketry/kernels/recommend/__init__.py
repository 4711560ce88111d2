"""Fit weighted rules, and rank items."""
