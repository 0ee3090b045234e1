"""The problems of the sweep."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from sources import (
    Data,
    against_rest,
    by_column,
    dense,
    divided,
    fashion,
    glosses,
    indicators,
    r_data,
    scaled,
    single,
    sklearn_data,
    statsmodels_data,
    words,
)


@dataclass(frozen=True)
class Problem:
    build: Callable[[], Data]
    C: float = 1
    l1_ratio: float = 0


def mlbench(name: str, target: str = "Class") -> Data:
    return r_data("mlbench", name, target)


P = Problem
PROBLEMS = {
    # Real data, in the units in which it is published unless the name says otherwise.
    "iris": P(lambda: sklearn_data("iris")),
    "iris-free": P(lambda: sklearn_data("iris"), inf),
    "wine": P(lambda: sklearn_data("wine")),
    "cancer": P(lambda: sklearn_data("breast_cancer")),
    "cancer-scaled-l1": P(lambda: scaled(sklearn_data("breast_cancer")), 1, 1),
    "digits": P(lambda: sklearn_data("digits")),
    "digits-l1": P(lambda: divided(sklearn_data("digits"), 16), 0.1, 1),
    "affairs-free": P(lambda: statsmodels_data("fair", "affairs"), inf),
    "visits": P(lambda: statsmodels_data("randhie", "mdvis")),
    "sonar": P(lambda: mlbench("Sonar"), 100),
    "sonar-free": P(lambda: mlbench("Sonar"), inf),
    "glass": P(lambda: mlbench("Glass", "Type")),
    "vehicle": P(lambda: mlbench("Vehicle")),
    "vowel": P(lambda: mlbench("Vowel"), 10),
    "soybean": P(lambda: mlbench("Soybean")),
    "satellite": P(lambda: mlbench("Satellite", "classes")),
    "satellite-scaled-enet": P(lambda: scaled(mlbench("Satellite", "classes")), 0.1, 0.5),
    "dna": P(lambda: mlbench("DNA"), 0.1),
    "musk": P(lambda: r_data("kernlab", "musk", "Class"), 1e-4),
    "insurance": P(lambda: r_data("kernlab", "ticdata", "CARAVAN")),
    "insurance-l1": P(lambda: r_data("kernlab", "ticdata", "CARAVAN"), 0.1, 1),
    "income": P(lambda: r_data("kernlab", "income", "INCOME")),
    "promoters-enet": P(lambda: r_data("kernlab", "promotergene", "Class"), 1, 0.5),
    "fashion-test": P(lambda: divided(fashion("t10k"), 255), 0.1),
    "fashion-test-shirts": P(lambda: against_rest(fashion("t10k"), 6), 1e-4),
    "verbs": P(lambda: glosses("verb"), 10),
    "verbs-l1": P(lambda: glosses("verb"), 1, 1),
    "nouns-letters": P(
        lambda: against_rest(glosses("noun", analyzer="char", ngram_range=(3, 3)), 2, 17), 10
    ),
    # Dense, by shape.
    "20x3": P(lambda: dense(20, 3)),
    "200x10": P(lambda: dense(200, 10)),
    "2kx20": P(lambda: dense(2000, 20)),
    "20kx100": P(lambda: dense(20_000, 100)),
    "1Mx1": P(lambda: dense(1_000_000, 1)),
    "20Mx2": P(lambda: dense(20_000_000, 2)),
    "200kx50-independent": P(lambda: dense(200_000, 50, shared=0)),
    "10kx2000": P(lambda: dense(10_000, 2000), 0.01),
    "1000x1000": P(lambda: dense(1000, 1000)),
    "100x20k": P(lambda: dense(100, 20_000)),
    "500x10k-5": P(lambda: dense(500, 10_000, 5), 0.1),
    "40x1M": P(lambda: dense(40, 1_000_000), 1e-3),
    "100kx20-3": P(lambda: dense(100_000, 20, 3)),
    "30kx100-20": P(lambda: dense(30_000, 100, 20)),
    "5000x500-50": P(lambda: dense(5000, 500, 50), 0.01),
    "20kx16-1000": P(lambda: dense(20_000, 16, 1000)),
    # Dense, by penalty, units, precision and layout.
    "50kx200-strong": P(lambda: dense(50_000, 200), 1e-4),
    "50kx200-weak": P(lambda: dense(50_000, 200, shared=0.95, signal=5), 1e4),
    "100kx30-raw-free": P(lambda: dense(100_000, 30, raw=True), inf),
    "20kx40-8-raw": P(lambda: dense(20_000, 40, 8, raw=True)),
    "20kx30-5-free": P(lambda: dense(20_000, 30, 5), inf),
    "1Mx20-rare": P(lambda: dense(1_000_000, 20, share=1e-4)),
    "300kx64-float": P(lambda: single(dense(300_000, 64))),
    "50kx128-10-float": P(lambda: single(dense(50_000, 128, 10))),
    "300kx40-columns": P(lambda: by_column(dense(300_000, 40))),
    "30kx200-6-columns": P(lambda: by_column(dense(30_000, 200, 6))),
    "100kx100-l1": P(lambda: dense(100_000, 100, active=20), 0.01, 1),
    "20kx50-raw-l1": P(lambda: dense(20_000, 50, raw=True, active=10), 1, 1),
    "200x20k-l1": P(lambda: by_column(dense(200, 20_000, active=10, signal=3)), 0.1, 1),
    "2000x2000-enet": P(lambda: dense(2000, 2000, active=100), 0.05, 0.5),
    "10kx100-10-l1": P(lambda: dense(10_000, 100, 10, active=30), 0.05, 1),
    # Sparse.
    "words-2kx5k": P(lambda: words(2000, 5000, 30)),
    "words-20kx50k": P(lambda: words(20_000, 50_000, 80), 100),
    "words-200kx1M": P(lambda: words(200_000, 1_000_000, 25)),
    "words-50kx20k-counts": P(lambda: words(50_000, 20_000, 50, counts=True), 0.1),
    "words-10kx30k-20-float": P(lambda: single(words(10_000, 30_000, 100, 20))),
    "words-100kx100k-columns": P(lambda: by_column(words(100_000, 100_000, 20)), 0.01),
    "words-50kx100k-l1": P(lambda: words(50_000, 100_000, 40), 1, 1),
    "words-20kx20k-enet": P(lambda: words(20_000, 20_000, 40), 3, 0.3),
    "clicks-300k": P(lambda: indicators(300_000, 12, 20_000, share=0.03), 0.1),
    "clicks-50k-narrow": P(lambda: indicators(50_000, 14, 30)),
    "clicks-200k-l1": P(lambda: indicators(200_000, 12, 5000, share=0.1), 0.1, 1),
}
