#!/bin/sh
# Usage: check_install.sh BUILD_TREE
# Installs a finished build of the dev preset and uses it, outside the checkout, in every way that
# docs/embedding.md offers. Then builds the core alone inside a user's project, on another CBLAS.
set -eu
checkout=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset LD_LIBRARY_PATH

fail() { echo "check_install: $*" >&2; exit 1; }
quietly() { "$@" >log 2>&1 || { cat log >&2; fail "failed: $*"; }; }
needs() { readelf -d "$1" | grep NEEDED | grep -q "$2"; }

# run PROGRAM: a program whose name ends in _static must not need our shared libraries.
launcher=
run() {
    [ "$($launcher "$1")" = 0.750000 ] || fail "$1 gave a wrong probability"
    case $1 in
    *_static) ! needs "$1" softlogit || fail "$1 is not linked statically" ;;
    *) needs "$1" softlogit || fail "$1 is not linked dynamically" ;;
    esac
    echo "ok $1"
}

# configure FOLDER LANGUAGE SOURCE LIBRARY [-DNAME=VALUE...]
configure() {
    folder=$1 language=$2 source=$3 library=$4
    shift 4
    quietly cmake -G Ninja -S user -B "$folder" -DCMAKE_PREFIX_PATH="$prefix" \
        -DLANGUAGE="$language" -DSOURCE="$source" -DLIBRARY="$library" "$@"
}

by_cmake() {
    configure "$@"
    quietly cmake --build "$1" --target job job_static
    run "$1/job"
    run "$1/job_static"
}

# by_pkg_config PROGRAM PACKAGE COMPILER ARGUMENTS...
# shellcheck disable=SC2046 # the flags are meant to split
by_pkg_config() {
    program=$1 package=$2
    shift 2
    set -- "$@" -Wall -Wextra -Wpedantic -Werror $(pkg-config --cflags "$package")
    quietly "$@" -o "$program" $(pkg-config --libs "$package") -Wl,-rpath,"$libraries"
    quietly "$@" -o "${program}_static" \
        $(pkg-config --static --libs "$package" | sed -E 's/-l(softlogit[a-z_]*)/-l:lib\1.a/g')
    run "./$program"
    run "./${program}_static"
}

quietly cmake --install "$build" --prefix "$work/staged"
prefix=$work/moved
mv staged "$prefix"
libraries=$(dirname "$(find "$prefix" -name libsoftlogit.so)")
export PKG_CONFIG_PATH="$libraries/pkgconfig"
cp -r "$checkout/tests/host/user" user
cp user/job.c user/job.cpp
cp user/ranks.c user/ranks.cpp

for name in softlogit softlogit_io softlogit_mpi; do
    library=$libraries/lib$name.so
    readelf -d "$library" | grep -q "soname: \[lib$name\.so\.[0-9]*\]" || fail "$name has no soname"
    nm -D --defined-only "$library" | awk '{print $3}' | sort >exported
    tr '\n' ' ' <"$prefix/include/$name.h" | grep -oE 'SLG_API [A-Za-z][^(;]*\(' |
        grep -oE 'slg_[a-z_0-9]+\($' | tr -d '(' | sort >declared
    diff declared exported || fail "$name does not export just what its header declares"
    ! nm -g --defined-only "$libraries/lib$name.a" | grep ' [TDBR] ' | grep -v ' slg_' ||
        fail "the static $name has names that could clash with a user's"
done
! grep -rIl -e "$checkout" -e "$build" "$prefix" || fail "the installed files name the checkout"
quietly "$prefix/bin/softlogit" fit "$checkout/examples/iris.csv"

by_cmake cmake-c C job.c softlogit
by_cmake cmake-c++ CXX job.cpp softlogit_io -DCOMPONENTS=io -DCMAKE_CXX_FLAGS=-DWITH_IO
by_cmake cmake-fortran Fortran job.f90 softlogit_fortran -DCOMPONENTS=fortran
by_pkg_config pkg-c softlogit_io cc -std=c11 -DWITH_IO user/job.c
by_pkg_config pkg-c++ softlogit c++ -std=c++11 user/job.cpp
by_pkg_config pkg-fortran softlogit_fortran gfortran -std=f2008 user/job.f90
launcher="mpirun --allow-run-as-root --host localhost --oversubscribe --mca pml ob1 --mca btl self,vader -np 2"
quietly $launcher "$prefix/bin/softlogit-mpi" info
by_cmake cmake-mpi CXX ranks.cpp softlogit_mpi -DCOMPONENTS=mpi
by_pkg_config pkg-mpi softlogit_mpi mpicc -std=c11 user/ranks.c
launcher=

# FetchContent ends in add_subdirectory, so one compilation serves both. Debian's reference BLAS
# contains CBLAS.
cblas=$(find /usr/lib -path '*/blas/libblas.so' | head -n 1)
set -- -DCHECKOUT="$checkout" -DSLG_BUILD_IO=OFF -DSLG_WIDEST_ISA=baseline -DSLG_CBLAS_LIBRARY="$cblas"
configure subdirectory C job.c softlogit -DWAY=add_subdirectory "$@"
by_cmake fetched C job.c softlogit -DWAY=FetchContent "$@"
! needs "$(find fetched -name libsoftlogit.so)" 'openblas\|jansson\|libz\|stdc++\|mpi' ||
    fail "the core library needs more than CBLAS, LAPACKE, OpenMP and SLEEF"
