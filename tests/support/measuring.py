"""Times a command in a process of its own, on Linux."""

import subprocess
import sys
import time

# The peak from getrusage would include that of the process that started this one.
SCRIPT = """
import sys
from subbench.cli import app
assert not app(sys.argv[1:], standalone_mode=False)
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0], file=sys.stderr)
"""


def measured(*arguments):
    """Its output, seconds and peak memory in gigabytes."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", SCRIPT, *arguments], capture_output=True, text=True, check=True)
    return done.stdout, time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e9
