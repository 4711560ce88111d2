"""The items that the rows of a table hold, in each layout. Start at `layouts.py`."""
