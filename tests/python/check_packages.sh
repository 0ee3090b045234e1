#!/bin/sh
# Runs the main job from the sdist, the repaired wheel and a git URL, each in a clean environment
# outside the checkout. PYTHON, by default the one that scripts/test sets up, needs build, auditwheel
# and scikit-build-core; patchelf must be on the PATH.
# Usage: [PYTHON=...] tests/python/check_packages.sh [folder in which to keep the packages]
set -eu

checkout=$(cd "$(dirname "$0")/../.." && pwd)
python=${PYTHON:-$checkout/.venv/bin/python}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
keep=$(realpath -m "${1:-$work/dist}")
cd "$work"
unset PYTHONPATH SOFTLOGIT_LIBRARY_DIR
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_COMPILE=0

# pip unpacks each source in a folder of its own. With relative paths, ccache sees them as one.
if command -v ccache >/dev/null; then
    export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache
    export TMPDIR="$work" CCACHE_BASEDIR="$work" SKBUILD_BUILD_DIR=build
fi

# Installs from $2, runs the job and uninstalls, which leaves only the declared dependencies.
check() {
    echo "== $1"
    "$python" -m pip --python env/bin/python install --quiet "$2"
    env/bin/python -W error "$checkout/tests/python/installed_job.py" "$1"
    "$python" -m pip --python env/bin/python uninstall --quiet --yes softlogit
}

"$python" -m venv --without-pip env
"$python" -m build --sdist --no-isolation --outdir "$keep" "$checkout" >log 2>&1 || { cat log; exit 1; }

# pip installs an sdist by building this wheel.
"$python" -m pip wheel --quiet --no-deps --wheel-dir built "$keep"/softlogit-*.tar.gz
check sdist built/softlogit-*.whl

"$python" -m auditwheel repair --wheel-dir "$keep" built/softlogit-*.whl >log 2>&1 || { cat log; exit 1; }
check wheel "$keep"/softlogit-*manylinux*.whl

check git "git+file://$checkout"
