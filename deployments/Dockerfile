# From the checkout's root: docker build -f deployments/Dockerfile -t docmill .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY src src
COPY flows flows
COPY tasks tasks
COPY sql sql
RUN python -m venv /opt/docmill \
    && /opt/docmill/bin/pip install --no-cache-dir -c constraints.txt ".[azure,rabbitmq]"

FROM python:3.11-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends tesseract-ocr \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 docmill
COPY --from=build /opt/docmill /opt/docmill
ENV PATH=/opt/docmill/bin:$PATH
USER docmill
WORKDIR /home/docmill
ENTRYPOINT ["docmill"]
CMD ["deploy", "--pool", "docmill", "--worker"]
