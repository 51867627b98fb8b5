"""The work of an ingest, apart from its orchestration."""
