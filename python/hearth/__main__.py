"""The `hearth` command: hands this process over to the program."""

import os
import signal
import sys

from hearth._installed import PROGRAM


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["hearth", *sys.argv[1:]])


if __name__ == "__main__":
    main()
