"""Registering prefect.yaml's deployments and the dead-letter alert."""

import re
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import yaml
from prefect.blocks.notifications import CustomWebhookNotificationBlock
from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate, WorkPoolCreate
from prefect.client.schemas.objects import ConcurrencyLimitConfig
from prefect.client.schemas.schedules import construct_schedule
from prefect.deployments import run_deployment
from prefect.deployments.runner import RunnerDeployment
from prefect.events import AutomationCore
from prefect.exceptions import ObjectAlreadyExists
from prefect.types import SecretDict
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker

from docmill.errors import UsageError
from docmill.flows.pool_worker import COMMON_QUEUE
from docmill.flows.worker_session import bind_pool
from docmill.runtime import Runtime

DEFINITIONS = Path(__file__).with_name("prefect.yaml")
SENSOR = "docmill-sensor/sensor"
ALERT = "docmill-dead-letters-webhook"
POOL_NAME = re.compile(r"(?!prefect)[a-z0-9][a-z0-9-]{0,62}")


def register(runtime: Runtime, pool: str) -> list[str]:
    if not POOL_NAME.fullmatch(pool):
        raise UsageError("Name the pool in small letters, digits and dashes, not after Prefect.")
    bind_pool(runtime, pool)
    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as client, suppress(ObjectAlreadyExists):
        client.create_work_pool(
            WorkPoolCreate(name=pool, type="process", base_job_template=template)
        )
    deployments = [
        _deployment(definition, pool)
        for definition in yaml.safe_load(DEFINITIONS.read_bytes())["deployments"]
    ]
    for deployment in deployments:
        deployment.apply()
    _register_webhook(runtime.settings.alert_webhook)
    if runtime.settings.sources:
        run_deployment(SENSOR, timeout=0)  # its schedule begins one interval from now
    return [deployment.name for deployment in deployments]


def _register_webhook(webhook: str | None) -> None:
    """Beside the trigger in prefect.yaml, since a webhook's address is a secret."""
    with get_client(sync_client=True) as client:
        for known in client.read_automations_by_name(ALERT):
            client.delete_automation(known.id)
        if not webhook:
            return
        block = CustomWebhookNotificationBlock(
            name=ALERT,
            url="{{url}}",  # among the secrets, so that the UI hides it
            json_data={"text": "{{body}}"},
            secrets=SecretDict({"url": webhook}),
        )
        action = {
            "type": "send-notification",
            "block_document_id": block.save(ALERT, overwrite=True),
            "body": "docmill: {{ event.payload.count }} dead letters wait. Run `docmill retry`.",
        }
        trigger = {"type": "event", "expect": ["docmill.dead-letters.waiting"]}
        alert = {"name": ALERT, "trigger": trigger, "actions": [action]}
        client.create_automation(AutomationCore.model_validate(alert))


def _deployment(definition: dict[str, Any], pool: str) -> RunnerDeployment:
    limit = definition.get("concurrency_limit")
    return RunnerDeployment.from_flow(
        resolve_name(definition["entrypoint"]),
        definition["name"],
        description=definition["description"],
        parameters=definition.get("parameters"),
        schedules=[_schedule(**schedule) for schedule in definition.get("schedules", [])],
        triggers=definition.get("triggers"),
        concurrency_limit=limit and ConcurrencyLimitConfig(**limit),
        work_pool_name=pool,
        work_queue_name=COMMON_QUEUE,
        job_variables=definition["work_pool"]["job_variables"],
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def _schedule(
    slug: str, parameters: dict[str, Any] | None = None, **timing: Any
) -> DeploymentScheduleCreate:
    schedule = construct_schedule(**timing)
    return DeploymentScheduleCreate(slug=slug, schedule=schedule, parameters=parameters or {})
