"""Show or write a table: in a terminal, a notebook or a file. It knows none of the nouns."""
