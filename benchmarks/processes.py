"""Run something in a process of its own, for its seconds and peak memory. Use a quiet machine."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

BAYESIEVE = ["-m", "bayesieve"]


class Process(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def python(*arguments, cold=False, status=0, cap=None):
    """`cold` gives it an empty compilation cache. `cap` is the bytes of data that the system allows it."""

    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))

    with TemporaryDirectory() as cache, TemporaryFile() as output, TemporaryFile() as errors:
        environment = os.environ | ({"JAX_COMPILATION_CACHE_DIR": cache} if cold else {})
        line, start = [sys.executable, *map(str, arguments)], time.perf_counter()
        process = subprocess.Popen(
            line, stdout=output, stderr=errors, env=environment, preexec_fn=cap and limit
        )
        _, code, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(code)
        output.seek(0)
        errors.seek(0)
        if process.returncode != status:
            raise RuntimeError(f"{line} failed:\n{errors.read().decode()[-2000:]}")
        return Process(seconds, usage.ru_maxrss * 1024 / 1e6, output.read())


def workload(name, rows, columns=100, calls=1, *folder, cold=True):
    """Each call's seconds, the columns found, and the peak memory."""
    process = python(Path(__file__).with_name("workloads.py"), name, rows, columns, calls, *folder, cold=cold)
    return json.loads(process.output.splitlines()[-1]) | {"megabytes": process.megabytes}
