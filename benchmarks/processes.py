"""Running other programs, and breedcast's own command, with a clock and a memory gauge. For Linux."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

BREEDCAST = sys.executable, "-m", "breedcast"

_PLAIN = {name: value for name, value in os.environ.items() if not name.startswith(("OPENBLAS_", "PYTHONDONTWRITE"))}
# A child's peak starts at its parent's, so a small Python in between starts it and reports.
_LAUNCHER = (
    "import resource, subprocess, sys, time; started = time.perf_counter(); subprocess.run(sys.argv[1:], check=True); "
    "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Run(NamedTuple):
    lines: list[str]
    messages: str
    seconds: float
    peak_bytes: int


def run(command: Sequence[object], settings: Mapping[str, str] | None = None) -> Run:
    """`settings` are added to the environment."""
    words = [str(word) for word in command]
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *words], env={**_PLAIN, **(settings or {})}, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{shlex.join(words)} failed:\n{done.stderr}")
    *lines, figures = done.stdout.splitlines()
    seconds, kibibytes = figures.split()
    return Run(lines, done.stderr, float(seconds), int(kibibytes) * 1024)


def note(message: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {message}", file=sys.stderr, flush=True)
