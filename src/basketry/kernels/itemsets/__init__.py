"""Find frequent itemsets, depth-first or level by level, and count given ones."""
