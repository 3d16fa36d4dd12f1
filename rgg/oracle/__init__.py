"""Judges of a result against the hidden points. No estimator imports this."""
