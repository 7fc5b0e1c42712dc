"""A clock that only a benchmark's own steps advance, and a memory that never changes."""

import pathlib
import time

now = 0.0


def spend(seconds):
    global now
    now += seconds


def use_fake_gauges():
    read_bytes = pathlib.Path.read_bytes
    status = b"\nVmHWM: 20000 kB\nVmRSS: 20000 kB\n"
    pathlib.Path.read_bytes = lambda path: status if path.name == "status" else read_bytes(path)
    time.perf_counter = lambda: now
