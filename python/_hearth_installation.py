"""Where the program, the library and its headers are.

This module is outside the package so that the `hearth` command starts without loading NumPy and the library.
"""

import os
import signal
import sys
from pathlib import Path

# The variable lets a checkout's tests use its build without making a wheel.
FOLDER = Path(os.environ.get("HEARTH_INSTALLATION") or Path(__file__).parent / "hearth/_installation")
PROGRAM = FOLDER / "bin/hearth"
LIBRARY = FOLDER / "lib/libhearth.so"
HEADERS = [FOLDER / "include/hearth/hearth.h", FOLDER / "include/c_api/unstable.h"]


def run_program() -> None:
    """Hands this process over to the program."""
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["hearth", *sys.argv[1:]])
