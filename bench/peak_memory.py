"""peak_memory.py FILE COMMAND...: runs the command, and writes its peak of resident memory, in MB, to the file."""

import os
import sys

_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    file.write(str(usage.ru_maxrss * 1024 / 1e6))
sys.exit(os.waitstatus_to_exitcode(status))
