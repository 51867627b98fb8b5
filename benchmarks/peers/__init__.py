"""Other pipelines. Each module has `prepare(job)`, untimed, and `run(job) -> list[Result]`."""
