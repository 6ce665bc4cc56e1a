"""Runs cltorch-model, which holds the one reader of .t7 files."""

import os
import shutil
import subprocess
from pathlib import Path

StrPath = str | os.PathLike[str]

PREFIX = "cltorch-model: "


class Error(Exception):
    """A file cannot be read or converted. The message names the cause."""


def find_command() -> list[str]:
    """The one that CLTORCH_MODEL names, or that of the wheel or checkout that holds this package, or that on PATH."""
    packages = Path(__file__).absolute().parents[1]
    if (packages / "cltorch_bundle" / "bin").is_dir() and not os.environ.get("CLTORCH_MODEL"):
        from cltorch_bundle import command_line

        return command_line("cltorch-model")
    in_checkout = packages.parent / "scripts" / "model"
    name = os.environ.get("CLTORCH_MODEL") or (str(in_checkout) if in_checkout.is_file() else "cltorch-model")
    command = shutil.which(name)
    if command is None:
        raise Error(f"{name} is not found: install cltorch, or name its cltorch-model in CLTORCH_MODEL")
    return [command]


def readable(path: StrPath) -> str:
    """The absolute path, which no command takes for an option. Raises the usual OSError if it cannot be read."""
    with open(path, "rb"):
        return os.path.abspath(path)


def run(*arguments: str) -> list[bytes]:
    """Gives the lines that the command prints."""
    result = subprocess.run([*find_command(), *arguments], capture_output=True, stdin=subprocess.DEVNULL, check=False)
    if result.returncode != 0:
        message = result.stderr.decode(errors="replace").split(PREFIX, 1)[-1].strip()
        raise Error(message or f"cltorch-model ended with status {result.returncode}")
    return result.stdout.splitlines()
