"""From a sample of a source to a plan with its reasons, or to one question. No other code guesses.

Start at `planning.py`.
"""
