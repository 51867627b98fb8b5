"""Cited answers to questions."""
