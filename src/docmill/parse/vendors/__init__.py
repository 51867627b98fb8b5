"""Parsers that run elsewhere. Each is off until a setting names it."""
