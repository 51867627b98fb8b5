"""Prefect tasks: thin, each calls the library."""
