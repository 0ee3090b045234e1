import pytest
from threadpoolctl import threadpool_limits

pytest.register_assert_rewrite(f"{__package__}.command")

from .command import EIGHT_ROWS, IRIS, run, write_csv  # noqa: E402


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder of its own."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module", autouse=True)
def one_thread_for_the_references():
    """They are too small to share, and idle threads would spin while the command runs."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def iris_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "iris.json"
    run("fit", IRIS, "-o", path)
    return path


@pytest.fixture
def eight_rows():
    return write_csv("eight.csv", ["x", "y"], EIGHT_ROWS)
