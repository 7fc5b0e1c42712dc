"""A fake torch, which starts at once. No real case's failure comes from it."""

import platform
import sys

from torch.gauges import spend, use_fake_gauges
from torch.graph import unwind
from torch.ops import scale
from torch.optim import pair
from torch.speed import STEP_SECONDS
from torch.version import __version__

__all__ = ["STEP_SECONDS", "__version__", "pair", "scale", "spend", "unwind", "use_fake_gauges"]

# The harness prints this in tables, whose widths would otherwise depend on the Python that runs.
platform.python_version = lambda: "3.12.0"

# The harness watches every file on the path that its probe reports. Walking the machine's whole
# Python would take most of a scenario's time.
if sys.argv[0].endswith("probe.py"):
    sys.path[:] = [folder for folder in sys.path if folder.startswith(sys.prefix)]
