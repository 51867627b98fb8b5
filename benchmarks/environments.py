"""Virtual environments for peers, so that none of their packages mix with docmill's."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

WORK = Path.home() / ".cache" / "docmill-benchmark"


def environment(folder: Path, requirements: list[str]) -> Path:
    """The Python of an environment that has these packages, with their bytecode compiled."""
    venv = folder / "venv"
    python, installed = venv / "bin" / "python", venv / "installed.json"
    if not installed.exists() or json.loads(installed.read_text()) != requirements:
        print(f"Installing {folder.name}...", file=sys.stderr)
        uv = shutil.which("uv")
        create = [sys.executable, "-m", "venv", "--clear", *(["--without-pip"] if uv else [])]
        # Copies, as pip makes: NLTK refuses data files that are hard links.
        install = (
            [
                uv,
                "pip",
                "install",
                "--compile-bytecode",
                "--link-mode=copy",
                "--python",
                str(python),
            ]
            if uv
            else [str(python), "-m", "pip", "install"]
        )
        subprocess.run([*create, venv], check=True)
        subprocess.run([*install, "--quiet", *requirements], check=True)
        installed.write_text(json.dumps(requirements))
    return python
