# Set POSTGRES_PASSWORD, PREFECT_PASSWORD and MINIO_PASSWORD (letters and digits, 8 or more), then:
#   docker compose -f deployments/compose.yaml up --build --scale worker=3
name: docmill

x-image: &image
  image: docmill
  pull_policy: never
  init: true

x-settings: &settings
  DOCMILL_DATABASE_URL: postgresql://docmill:${POSTGRES_PASSWORD:?}@postgres/docmill
  DOCMILL_STORE: s3://docmill-store/
  DOCMILL_SOURCES: '[{"uri": "s3://docmill-raw/"}]'
  DOCMILL_ALERT_WEBHOOK: ${DOCMILL_ALERT_WEBHOOK:-}
  DOCMILL_LOG_FORMAT: json
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_UI_URL: http://127.0.0.1:4200
  PREFECT_API_AUTH_STRING: docmill:${PREFECT_PASSWORD:?}
  AWS_ENDPOINT_URL: http://minio:9000
  AWS_ACCESS_KEY_ID: docmill
  AWS_SECRET_ACCESS_KEY: ${MINIO_PASSWORD:?}
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 2gb # a parallel HNSW build works in shared memory
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: docmill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    configs:
      - {source: prefect-database, target: /docker-entrypoint-initdb.d/prefect.sql}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, docmill]
      interval: 2s
      retries: 30

  minio:
    image: ${MINIO_IMAGE:-minio/minio}
    restart: unless-stopped
    command: [server, /data, --console-address, ":9001"]
    environment:
      MINIO_ROOT_USER: docmill
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?}
      MINIO_UPDATE: "off"
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:9001:9001"]
    volumes: [minio:/data]

  # From docmill's image, so that server and clients have one version.
  prefect:
    <<: *image
    build: {context: .., dockerfile: deployments/Dockerfile}
    restart: unless-stopped
    entrypoint: [prefect, server, start, --host, 0.0.0.0]
    environment:
      DO_NOT_TRACK: "1"
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://docmill:${POSTGRES_PASSWORD:?}@postgres/prefect
      PREFECT_SERVER_API_AUTH_STRING: docmill:${PREFECT_PASSWORD:?}
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/docmill/ui
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
      PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE: "200"
      PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL: "1"
    ports: ["127.0.0.1:4200:4200"]
    volumes: [prefect:/home/docmill]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 3s
      retries: 40

  buckets:
    <<: *image
    restart: on-failure # until MinIO answers
    environment: *settings
    entrypoint:
      - python
      - -c
      - |
        import boto3
        s3 = boto3.client("s3")
        existing = {bucket["Name"] for bucket in s3.list_buckets()["Buckets"]}
        for name in {"docmill-raw", "docmill-store"} - existing:
            s3.create_bucket(Bucket=name)
    depends_on:
      minio: {condition: service_started}
      prefect: {condition: service_healthy}

  register:
    <<: *image
    command: [deploy, --pool, docmill]
    environment: *settings
    depends_on:
      buckets: {condition: service_completed_successfully}

  worker:
    <<: *image
    restart: unless-stopped
    environment: *settings
    depends_on:
      register: {condition: service_completed_successfully}

configs:
  prefect-database:
    content: CREATE DATABASE prefect;

volumes:
  minio:
  postgres:
  prefect:
