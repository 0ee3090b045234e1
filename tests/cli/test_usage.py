"""Arguments, help, and the pages made from the option tables."""

import re
import shlex
import shutil
import subprocess

import pytest

from .command import IRIS, ROOT, refusal, report, run

COMMANDS = ["fit", "predict", "score", "cv", "path", "summary", "compare", "plot", "info", "help"]
KINDS = ["sigmoid", "curve", "boundary", "convergence", "path", "cv"]
KINDS += ["roc", "calibration", "confusion"]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("", "give a command"),
        ("fti DATA", "did you mean fit?"),
        ("train DATA", "choose from fit, predict"),
        ("plot rco DATA", "did you mean roc?"),
        ("plot -o a.png", "needs a KIND"),
        ("fit", "fit needs DATA"),
        ("predict DATA", "predict needs MODEL DATA"),
        ("fit DATA extra", "no use for 'extra'"),
        ("fit DATA --tagret species", "did you mean --target?"),
        ("fit DATA --c 1", "did you mean --C?"),
        ("fit DATA --no-intercept", "did you mean --no-fit-intercept?"),
        ("fit DATA --firth", "which is for summary"),
        ("plot cv DATA --x petal_width", "which is for plot curve, plot boundary"),
        ("fit DATA --target speces", "species"),
        ("fit DATA --target", "--target needs a value"),
        ("fit DATA --target --json", "--target needs a value"),
        ("fit DATA --max-iter 0", "--max-iter is 0"),
        ("fit DATA --C -1", "--C is -1"),
        ("fit DATA --solver adam", "lbfgs"),
        ("fit DATA --json=perhaps", "true or false"),
        ("fit DATA --penalty l2 --l1-ratio 0.5", "contradicts"),
        ("fit DATA --penalty l1 --solver lbfgs", "saga"),
        ("fit DATA --test-size 0", "--test-size is '0'"),
        ("fit DATA --test-size 2.5", "share below 1"),
        ("fit DATA --test-size 150", "leaves none"),
        ("fit DATA --test-size 0.2 --test DATA", "not both"),
        ("fit DATA --stratify", "needs --test-size"),
        ("fit DATA --batch-size 10", "needs --solver sgd"),
        ("fit DATA --threshold 0.3", "needs two classes"),
        ("fit DATA --lower petal_widht=0", "did you mean petal_width?"),
        ("fit DATA --lower petal_width=low", "not NAME=NUMBER"),
        ("fit DATA --penalty-factor 1,2", "--penalty-factor has 2 values"),
        ("cv DATA --fold 1 --folds 3", "give only one"),
        ("compare DATA --repeats 1.5", "whole number"),
        ("compare DATA --solvers lbfgs,adam", "adam"),
    ],
)
def test_bad_usage_gets_advice(line, advice):
    words = [IRIS if word == "DATA" else word for word in line.split()]
    assert advice in refusal(*words, status=2)


@pytest.mark.parametrize(
    "spelling",
    [
        "--no-fit-intercept",
        "--fit-intercept=false",
        "--fit-intercept false",
        "--fit_intercept False",
    ],
)
def test_spellings_of_a_switch(spelling):
    assert report("fit", *spelling.split(), IRIS)["intercept"] == [0, 0, 0]


@pytest.mark.parametrize("spelling", ["--C 5", "--C=5", "-C 5", "--C 1 --C 5"])
def test_spellings_of_a_value(spelling):
    assert report("fit", IRIS, *spelling.split())["C"] == 5


def test_a_file_named_like_a_flag_follows_two_dashes():
    shutil.copy(IRIS, "--json")
    assert run("fit", "--", "--json").stdout.startswith("--json: 150 rows")


@pytest.mark.parametrize("command", COMMANDS + [f"plot {kind}" for kind in KINDS])
def test_help_has_examples_whose_flags_exist(command):
    text = run(*command.split(), "--help").stdout
    assert text == run("help", *command.split()).stdout
    assert command.split()[-1] in run(*command.split()[:-1], "--help").stdout
    examples = re.findall(rf"^  softlogit ({command} .*)$", text, re.MULTILINE)
    assert examples
    for flag in re.findall(r" (--[\w-]+)", " ".join(examples)) if command != "plot" else []:
        assert re.search(rf"^  (-o, )?{flag}\b", text, re.MULTILINE)


def test_info_and_version_agree():
    info = report("info")
    assert run("--version").stdout == f"softlogit {info['version']}\n"
    text = run("info").stdout
    for name in ["instruction_set", "blas", "blas_kernel", "threads"]:
        assert str(info[name]) in text


def test_the_page_of_options_is_current():
    page = (ROOT / "docs/options.md").read_text()
    assert page == run("help", "options").stdout, "run: softlogit help options > docs/options.md"


@pytest.mark.skipif(not shutil.which("groff"), reason="groff is not installed")
def test_the_man_page_sets_without_a_warning_and_has_every_flag():
    page = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou"],
        input=run("help", "man").stdout,
        capture_output=True,
        text=True,
        check=True,
    )
    assert page.stderr == ""
    for flag in re.findall(r"^\| `(-.*?)`", run("help", "options").stdout, re.MULTILINE):
        assert flag in page.stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("p", ["predict", "path", "plot"]),
        ("plot c", ["curve", "convergence", "cv", "calibration", "confusion"]),
        ("fit data.csv --l1", ["--l1-ratio"]),
        ("cv data.csv --l1", ["--l1-ratio", "--l1-ratios"]),
        ("fit data.csv --solver newton-c", ["newton-cg", "newton-cholesky", "newton-cd"]),
        ("plot boundary --cont", ["--contours"]),
        ("fit da", []),
    ],
)
def test_bash_completion(typed, offered):
    script = f"""{run("help", "completion").stdout}
        COMP_WORDS=(softlogit {shlex.join(typed.split())}); COMP_CWORD={len(typed.split())}
        _softlogit; echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offered
