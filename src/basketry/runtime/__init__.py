"""Threads, cancellation and progress."""
