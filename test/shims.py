"""Small C libraries that stand in for parts of the system."""

import subprocess
from pathlib import Path


def compile_library(source: str, library: Path) -> None:
    command = ["cc", "-shared", "-fPIC", "-xc", "-o", str(library), "-"]
    subprocess.run(command, input=source, text=True, check=True)
