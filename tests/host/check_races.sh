#!/bin/sh
# Runs the tests that use threads under ThreadSanitizer. Archer, a part of LLVM's OpenMP, tells it
# of OpenMP's barriers; it cannot see those of gcc's.
set -eu
cd "$(dirname "$0")/../.."
build=build/races
flags="-O1 -gline-tables-only -fsanitize=thread"
tests="host_threads host_guest io_numbers io_columns"

CC=clang CXX=clang++ cmake -G Ninja -B $build --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" -DSLG_BUILD_CLI=OFF -DSLG_BUILD_TESTS=ON \
    -DSLG_WIDEST_ISA=baseline # kernels run on one thread
# shellcheck disable=SC2046,SC2086 # the names are meant to split
cmake --build $build --target $(printf 'test_%s ' $tests)

OMP_TOOL_LIBRARIES=$(clang -print-resource-dir)/../../libarcher.so
[ -f "$OMP_TOOL_LIBRARIES" ] || { echo "check_races: no $OMP_TOOL_LIBRARIES" >&2; exit 1; }
export OMP_TOOL_LIBRARIES OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive
export TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1"
export SOFTLOGIT_TEST_SKIP='*forked*' # the sanitizer does not survive the fork of a threaded process
cd $build
for test in $tests; do
    setarch --addr-no-randomize "bin/test_$test" # it also needs low entropy in the address space
done
