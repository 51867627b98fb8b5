"""Virtual environments for peers, so that none of their packages mix with docmill's."""

import json
import subprocess
import sys
from pathlib import Path

WORK = Path.home() / ".cache" / "docmill-benchmark"


def environment(folder: Path, requirements: list[str]) -> Path:
    """The Python of an environment that has these packages."""
    venv = folder / "venv"
    installed = venv / "installed.json"
    if not installed.exists() or json.loads(installed.read_text()) != requirements:
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
        subprocess.run([venv / "bin" / "pip", "install", "--quiet", *requirements], check=True)
        installed.write_text(json.dumps(requirements))
    return venv / "bin" / "python"
