# The one definition of docmill's deployments: `docmill deploy` and `prefect deploy --all` read it.
# Sources, credentials and limits are no parameters. They come from each worker's own settings.
name: docmill
build: []
push: []
# Workers have docmill installed. With no step here, Prefect would copy a folder into theirs.
pull:
  - prefect.deployments.steps.set_working_directory: {directory: .}

definitions:
  pool: &pool
    name: docmill
    job_variables:
      working_dir: . # where the worker was started, and its docmill.toml is

deployments:
  - name: sensor
    description: Records new, changed and removed objects, and emits an event for them.
    entrypoint: docmill.flows.deployed.sensor
    work_pool: *pool
    # Each run overlaps the next, and one that dies is replaced within five minutes.
    parameters: {seconds: 330}
    schedules:
      - {slug: relay, interval: 300}
    concurrency_limit: {limit: 2, collision_strategy: CANCEL_NEW}

  - name: ingest
    description: Indexes the fresh work that the ledger holds for the configured sources.
    entrypoint: docmill.flows.deployed.ingest_uploads
    work_pool: *pool
    # A run under way takes later uploads too, and the sensor repeats its event while any wait.
    concurrency_limit: {limit: 2, collision_strategy: CANCEL_NEW}
    triggers:
      - name: docmill-object-changed
        type: event
        expect: [docmill.object.changed]
        match: {prefect.resource.id: docmill.tenant.*}

  - name: backfill
    description: Lists every source, and shares what is missing or outdated among the workers.
    entrypoint: docmill.flows.backfill.backfill
    work_pool: *pool
    schedules:
      - {slug: hourly, cron: "0 * * * *"}
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}

  - name: backfill-share
    description: One worker's part in a backfill.
    entrypoint: docmill.flows.backfill.backfill_share
    work_pool: *pool

  - name: migrate
    description: Moves the index to another embedder or chunking method.
    entrypoint: docmill.flows.deployed.migrate
    work_pool: *pool

  - name: evaluate
    description: Scores search on a file of labelled questions in the worker's folder.
    entrypoint: docmill.flows.deployed.evaluate
    work_pool: *pool

  - name: maintenance
    description: Frees expired leases, ends dead runs, and deletes what is past its retention.
    entrypoint: docmill.flows.maintenance.maintenance
    work_pool: *pool
    schedules:
      - {slug: recovery, cron: "5,20,35,50 * * * *", parameters: {retention: false}}
      - {slug: retention, cron: "42 */6 * * *"}
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}

  - name: dead-letters
    description: Fails, so as to stand out in the list of runs, when over 5 dead letters wait.
    entrypoint: docmill.flows.maintenance.dead_letters
    work_pool: *pool
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}
    triggers:
      - name: docmill-dead-letters
        type: event
        expect: [docmill.dead-letters.waiting]
        parameters: {count: "{{ event.payload.count }}"}
