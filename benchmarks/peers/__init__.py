"""Other pipelines. `runner.py` times each `*_app.py` in the peer's own environment."""
