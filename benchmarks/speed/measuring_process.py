"""Starts `measurements.py` in a process of its own, and reads its results."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any, Self

Measurement = dict[str, Any]

RESULT_PREFIX = "result:"
"""It marks the lines that are results, among whatever the libraries print."""


class MeasurementFailed(Exception):
    """A measurement's process ended without a result."""


class MeasuringProcess:
    def __init__(self, part: str, **arguments: Any) -> None:
        self._arguments = [part, json.dumps(arguments)]

    def __enter__(self) -> Self:
        command = [sys.executable, "-m", "benchmarks.speed.measurements", *self._arguments]
        self._errors = TemporaryFile("w+")
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors, text=True
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()  # The end of its input ends it.
        self._errors.close()

    def read_result(self) -> Measurement:
        """Wait for the next result, and log it."""
        assert self._process.stdout
        for line in self._process.stdout:
            if line.startswith(RESULT_PREFIX):
                print(*self._arguments, line.strip(), file=sys.stderr, flush=True)
                measurement: Measurement = json.loads(line.removeprefix(RESULT_PREFIX))
                return measurement
        self._process.wait()
        self._errors.seek(0)
        raise MeasurementFailed(f"{' '.join(self._arguments)} failed:\n{self._errors.read()}")

    def measure_again(self) -> Measurement:
        """Ask the process of the part "steps" for one more round."""
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `read_result` reports a death.
            print(file=self._process.stdin, flush=True)
        return self.read_result()


def measure(part: str, **arguments: Any) -> Measurement:
    """Run one measurement in a new process, and add the seconds that the whole process took."""
    start = time.perf_counter()
    with MeasuringProcess(part, **arguments) as process:
        measurement = process.read_result()
    return {**measurement, "process": time.perf_counter() - start}
