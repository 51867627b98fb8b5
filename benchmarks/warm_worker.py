"""One long-lived `Docmill`, which ingests each `[tenant, folder]` line of its input."""

import json
import sys

from docmill import Docmill

if __name__ == "__main__":
    with Docmill() as mill:
        for line in sys.stdin:
            tenant, folder = json.loads(line)
            print(mill.ingest(folder, tenant=tenant).model_dump_json(), flush=True)
