"""From a sample of a table to a plan for reading it, or to a question for the user."""
