"""The one condition language, for `where` and for every `filter`."""
