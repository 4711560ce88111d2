"""The three nouns (Baskets, Itemsets, Rules), their measures, and how they are shown and saved."""
