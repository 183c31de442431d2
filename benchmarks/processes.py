"""Run something in a process of its own, for its seconds and peak memory. Use a quiet machine."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

BAYESIEVE = ["-m", "bayesieve"]
# A child's peak memory starts at its parent's, so a small process stands between.
WATCHER = """
import resource, subprocess, sys, time
if cap := int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
start = time.perf_counter()
code = subprocess.call([sys.executable, *sys.argv[2:]])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print("\\n", code, time.perf_counter() - start, peak, file=sys.stderr)
"""


class Process(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def python(*arguments, cold=False, status=0, cap=None):
    """`cold` gives it an empty compilation cache. `cap` is the bytes of data that the system allows it."""
    with TemporaryDirectory() as cache:
        environment = os.environ | ({"JAX_COMPILATION_CACHE_DIR": cache} if cold else {})
        if cap:  # the cap counts what is only reserved, and Arrow's own allocator reserves a gigabyte
            environment["ARROW_DEFAULT_MEMORY_POOL"] = "system"
        line = [sys.executable, "-c", WATCHER, *map(str, (cap or 0, *arguments))]
        done = subprocess.run(line, capture_output=True, env=environment, check=True)
    code, seconds, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    if code != status:
        raise RuntimeError(f"{arguments} failed:\n{done.stderr.decode()[-2000:]}")
    return Process(seconds, kilobytes * 1024 / 1e6, done.stdout)


def workload(name, rows, columns=100, calls=1, *folder, cold=True):
    """Each call's seconds, the columns found, and the peak memory."""
    process = python(Path(__file__).with_name("workloads.py"), name, rows, columns, calls, *folder, cold=cold)
    return json.loads(process.output.splitlines()[-1]) | {"megabytes": process.megabytes}
