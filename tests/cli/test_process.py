"""Files that must survive, Ctrl-C, and the progress line."""

import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from .command import COMMAND, IRIS, TIMEOUT, refusal

ENDLESS_FIT = ["fit", IRIS, "--solver", "sgd", "--tol", "0", "--max-iter", "1000000000"]


def start(*words, **streams):
    """With Ctrl-C in force, which a shell's background jobs have turned off."""
    return subprocess.Popen(["env", "--default-signal=INT", COMMAND, *words], **streams)


@pytest.mark.parametrize(
    "line",
    [
        "fit data.csv -o data.csv",
        "fit data.csv -o ./link.csv",
        "fit data.csv --trace hard.csv",
        "fit IRIS --test data.csv -o data.csv",
        "fit X.npy --labels data.csv -o data.csv",
        "predict data.csv IRIS -o data.csv",
        "path data.csv -o data.csv",
    ],
)
def test_an_output_never_overwrites_an_input(line):
    shutil.copy(IRIS, "data.csv")
    os.symlink("data.csv", "link.csv")
    os.link("data.csv", "hard.csv")
    words = [IRIS if word == "IRIS" else word for word in line.split()]
    assert "is an input" in refusal(*words, status=2)
    assert Path("data.csv").read_bytes() == IRIS.read_bytes()


def test_nor_one_that_the_shell_opened(iris_model):
    shutil.copy(IRIS, "data.csv")
    with open("data.csv") as source, open("data.csv", "a") as sink:
        assert start("fit", "-", "-o", "data.csv", stdin=source).wait(TIMEOUT) == 2
        assert start("predict", iris_model, "data.csv", stdout=sink).wait(TIMEOUT) == 2
    assert Path("data.csv").read_bytes() == IRIS.read_bytes()


def test_two_outputs_cannot_share_a_name():
    assert "both name" in refusal("fit", IRIS, "-o", "out", "--trace", "./out", status=2)


def test_an_output_that_cannot_be_written_fails_before_the_work():
    assert "absent/model.json" in refusal(*ENDLESS_FIT, "-o", "absent/model.json", status=1)


def test_a_full_disk_is_a_failure(iris_model):
    with open("/dev/full", "w") as full:
        assert start("predict", iris_model, IRIS, stdout=full).wait(TIMEOUT) == 1


def test_a_fault_late_in_the_data_leaves_the_old_output(iris_model):
    Path("out.csv").write_text("old")
    header, rows = IRIS.read_text().split("\n", 1)
    text = f"{header}\n{rows * 2000}5,3,oops,1,setosa\n"
    assert "oops" in refusal("predict", iris_model, "-", "-o", "out.csv", stdin=text, status=1)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out.csv": "old"}


def test_a_terminal_shows_progress_and_ctrl_c_erases_it():
    terminal, its_other_end = pty.openpty()
    with start(*ENDLESS_FIT, "-o", "model.json", stderr=its_other_end) as process:
        try:
            os.close(its_other_end)
            seen = b""
            while b"objective" not in seen:
                seen += os.read(terminal, 1000)
            assert b"Fitting: sgd, iteration" in seen
            process.send_signal(signal.SIGINT)
            assert process.wait(TIMEOUT) == -signal.SIGINT
        finally:
            process.kill()
    assert os.read(terminal, 10000).endswith(b"\r\x1b[K")
    os.close(terminal)
    assert not any(Path().iterdir())


def test_ctrl_c_in_the_middle_of_writing_leaves_no_file(iris_model):
    header, rows = IRIS.read_bytes().split(b"\n", 1)
    with start("predict", iris_model, "-", "-o", "out.csv", stdin=subprocess.PIPE) as process:
        process.stdin.write(header + b"\n" + rows * 5000)  # returns once nearly all has been read
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT) == -signal.SIGINT
    assert not any(Path().iterdir())
