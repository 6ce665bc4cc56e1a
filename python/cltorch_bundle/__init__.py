"""The commands of a wheel, which puts th and its libraries into this folder.

This package stands apart from `cltorch` so that a command starts without importing NumPy.
"""

import os
import signal
import sys
from typing import NoReturn

TREE = os.path.dirname(os.path.abspath(__file__))
TH = os.path.join(TREE, "bin", "th.exe" if sys.platform == "win32" else "th")


def command_line(name: str) -> list[str]:
    """The words that start one of cltorch's Lua commands."""
    return [TH, os.path.join(TREE, "share", "lua", "5.1", "cltorch", "commands", name)]


def hand_over(words: list[str]) -> NoReturn:
    """Runs a program in place of this process, with this process's arguments after the words."""
    words = [*words, *sys.argv[1:]]
    if sys.platform == "win32":
        import subprocess

        # Windows cannot replace a process. Ctrl-C reaches both, and is the child's to handle.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(words))
    else:
        # Python ignores these, and the program would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(words[0], words)


def th() -> NoReturn:
    hand_over([TH])


def qlua() -> NoReturn:
    os.environ["CLTORCH_QLUA"] = "1"
    hand_over([TH if sys.platform == "win32" else os.path.join(TREE, "bin", "qlua")])


def doctor() -> NoReturn:
    hand_over(command_line("cltorch-doctor"))


def model() -> NoReturn:
    hand_over(command_line("cltorch-model"))


def rock() -> NoReturn:
    hand_over(command_line("cltorch-rock"))
