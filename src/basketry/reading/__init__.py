"""Files, frames and iterables in; Baskets out."""
