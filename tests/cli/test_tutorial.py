"""The tutorial's commands run, and print what it shows."""

import os
import re
import subprocess
from pathlib import Path

from .command import COMMAND, ROOT, TIMEOUT, needs_gnuplot


def steady(text):
    """Without what depends on the machine: the solver's time, and the last digits."""
    return re.sub(r"Solver .*|(?<=\.\d{6})\d+", "", text)


@needs_gnuplot
def test_the_tutorial():
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    steps = re.findall(r"```sh\n(.*?)```\n(?:```text\n(.*?)```)?", page, re.DOTALL)
    Path("examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}
    for script, shown in steps:
        printed = subprocess.check_output(
            ["sh", "-ec", script], env=environment, encoding="utf-8", timeout=TIMEOUT
        )
        assert steady(shown) in steady(printed)
    assert {path.name for path in Path().glob("*.png")} == {"boundary.png", "cv.png"}
