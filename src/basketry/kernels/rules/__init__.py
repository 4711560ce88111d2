"""Split itemsets into rules, and find the redundant ones."""
