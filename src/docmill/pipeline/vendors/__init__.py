"""A file's way through another parser."""
