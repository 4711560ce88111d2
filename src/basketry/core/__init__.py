"""The nouns (Baskets, Itemsets, Rules), item matching, thresholds, measures and conditions."""
