"""Switches that keep dependencies from reporting home. They are read at import time."""

import os

TELEMETRY_OFF = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "SCARF_NO_ANALYTICS": "true",
}


def switch_off_telemetry() -> None:
    os.environ.update(TELEMETRY_OFF)
