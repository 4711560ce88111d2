"""A column's cells as text, numbers or dates, however the source spells them."""
