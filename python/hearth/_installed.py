"""Where the program, the library and its headers are."""

import os
from pathlib import Path

# The variable lets a checkout's tests use its build without making a wheel.
FOLDER = Path(os.environ.get("HEARTH_INSTALLATION") or Path(__file__).parent / "_installation")
PROGRAM = FOLDER / "bin/hearth"
LIBRARY = FOLDER / "lib/libhearth.so"
HEADERS = [FOLDER / "include/hearth/hearth.h", FOLDER / "include/c_api/unstable.h"]
