"""The embedded services as a whole."""

from pathlib import Path

from docmill.local import postgres, prefect_server


def stop(home: Path) -> list[str]:
    """Stop what runs for this home, and return the names."""
    if not (home / "run").is_dir():
        return []
    # Prefect goes first, while it can still write out the last runs.
    stops = {"prefect": prefect_server.stop, "postgres": postgres.stop}
    return [name for name, stop_service in stops.items() if stop_service(home)]
