"""The embedded services: Postgres and a Prefect server that live in the home folder."""
