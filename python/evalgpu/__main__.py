"""Runs the command that the wheel carries."""

import os
import subprocess
import sys

from ._link import EXECUTABLE


def main() -> None:
    command = [EXECUTABLE, *sys.argv[1:]]
    if os.name == "posix":
        os.execvp(EXECUTABLE, command)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
