#!/bin/sh
# Draws the pictures of the docs. Run it from the top of the checkout, with softlogit on the PATH.
set -eu

draw() { # draw NAME KIND FLAGS...
    name=$1 kind=$2
    shift 2
    softlogit plot "$kind" examples/iris.csv --target species "$@" -o "docs/images/$name.png"
}

petals=petal_length,petal_width
sepals=sepal_length,sepal_width
draw regions boundary --features $petals --C 10 --contours versicolor
draw contours boundary --features $petals --positive virginica --C 2
draw curve curve --features petal_width --C 10
draw convergence convergence --solvers lbfgs,newton-cg,newton-cholesky,saga,gd
draw path path --positive virginica --penalty l1 --standardize
draw cv cv
draw roc roc --features $sepals
draw confusion confusion --features $sepals
