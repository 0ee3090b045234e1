#!/bin/sh
# Draws the pictures of the docs. Run it from the top of the checkout, with softlogit on the PATH.
# Given train.txt, the Fashion-MNIST file of the tutorial, it also races the solvers.
set -eu

draw() { # draw NAME KIND FLAGS...
    name=$1 kind=$2
    shift 2
    softlogit plot "$kind" examples/iris.csv --target species "$@" -o "docs/images/$name.png"
}

petals=petal_length,petal_width
sepals=sepal_length,sepal_width
draw boundary boundary --features $petals --C 10 --contours versicolor
draw curve curve --features petal_width --C 10
draw path path --positive virginica --penalty l1 --standardize
draw cv cv
draw roc roc --features $sepals
draw confusion confusion --features $sepals

if [ $# -gt 0 ]; then
    softlogit plot convergence "$1" --positive 6 --C 1.5e-5 --repeats 1 --time-limit 5 \
        --solvers lbfgs,newton-cg,newton-cholesky,saga,sgd,gd \
        --title 'Fashion-MNIST, shirts against the rest (60,000 × 784)' -o docs/images/convergence.png
fi
