"""Timed comparisons of docmill with other pipelines."""
