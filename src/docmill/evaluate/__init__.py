"""Scoring search against labelled questions."""
