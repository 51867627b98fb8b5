"""Filling a new generation beside the active one, and switching to it."""
