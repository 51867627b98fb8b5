"""Hybrid search: keywords by BM25, meaning by vectors."""
