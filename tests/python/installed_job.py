"""What check_packages.sh runs on each installed package."""

import sys
from importlib.metadata import version
from pathlib import Path

from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from threadpoolctl import threadpool_limits

import softlogit

package = Path(softlogit.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists()
assert softlogit.info()["version"] == version("softlogit")
with threadpool_limits(1):
    assert softlogit.info()["threads"] == 1

X, y = load_iris(return_X_y=True)
softlogit.LogisticRegression(C=10).fit(X[:, 2:], y).save("model.json")
model = softlogit.load("model.json")
assert_allclose(model.intercept_, [18.875149, 6.384436, -25.259585], atol=1e-6)
assert model.score(X[:, 2:], y) == 144 / 150

if sys.argv[1] == "wheel":
    mapped = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    for name in ("blas", "lapack", "sleef", "gomp", "jansson", "utf8proc"):
        outside = [path for path in mapped if name in path and not path.startswith(sys.prefix)]
        assert not outside, f"the wheel uses the system's {outside}"
print(softlogit.info())
