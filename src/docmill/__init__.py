"""docmill keeps documents searchable and citable in Postgres."""

from docmill import privacy

privacy.switch_off_telemetry()
