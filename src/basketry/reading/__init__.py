"""Files, frames and iterables in; Baskets out. Start at `reader.py`."""
