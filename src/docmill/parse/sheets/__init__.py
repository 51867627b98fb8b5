"""Spreadsheets: a reader for each kind of file, and one way to find the tables on a sheet."""
