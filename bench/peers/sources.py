"""Where the benchmark's data comes from: seeded generators, and Debian's and PyPI's data sets."""

import gzip
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

Data = tuple[Any, np.ndarray]  # features, and labels from 0


def codes(labels: Any) -> np.ndarray:
    return np.unique(np.asarray(labels), return_inverse=True)[1]


def draw_labels(X: Any, classes: int, signal: float, active: int, share: float) -> np.ndarray:
    """Labels from a softmax on `active` columns, with about `share` of the rows in class 1."""
    rng = np.random.default_rng(X.shape)
    W = np.zeros((X.shape[1], classes))
    chosen = rng.permutation(X.shape[1])[: active or None]
    W[chosen] = rng.standard_normal((len(chosen), classes))
    scores = X @ W
    scores -= scores.mean(axis=0)
    scores = signal * scores / scores.std() + rng.gumbel(size=scores.shape)
    if share:
        margin = scores[:, 1] - scores[:, 0]
        return (margin > np.quantile(margin, 1 - share)).astype(int)
    return codes(scores.argmax(axis=1))


def dense(
    rows: int,
    cols: int,
    classes: int = 2,
    *,
    shared: float = 0.5,
    signal: float = 1.5,
    raw: bool = False,
    active: int = 0,
    share: float = 0,
) -> Data:
    """Normal columns that owe `shared` of their variance to a few common factors. Raw ones are
    skewed, off centre, and in units from 0.01 to 1000."""
    rng = np.random.default_rng([rows, cols, classes])
    factors = min(8, cols)
    X = rng.standard_normal((rows, cols)) * np.sqrt(1 - shared)
    X += rng.standard_normal((rows, factors)) @ rng.normal(
        0, np.sqrt(shared / factors), (factors, cols)
    )
    y = draw_labels(X, classes, signal, active, share)
    if raw:
        X[:, ::3] = np.exp(X[:, ::3])
        X = (X + rng.uniform(0, 5, cols)) * 10 ** rng.uniform(-2, 3, cols)
    return X, y


def words(rows: int, cols: int, length: int, classes: int = 2, *, counts: bool = False) -> Data:
    """Bags of words that follow Zipf's law: raw counts, or weighted and of unit length."""
    rng = np.random.default_rng([rows, cols, length])
    frequency = 1 / np.arange(10, cols + 10)
    word = rng.permutation(cols)[rng.choice(cols, rows * length, p=frequency / frequency.sum())]
    row = rng.integers(rows, size=rows * length)
    X = sp.csr_matrix((np.ones(rows * length), (row, word)), (rows, cols))
    if not counts:
        X.data *= np.log(rows / X.getnnz(axis=0)[X.indices]) + 1
        X.data /= np.repeat(np.sqrt(X.multiply(X).sum(axis=1).A1), np.diff(X.indptr))
    return X, draw_labels(X, classes, 2.0, cols // 5, 0)


def indicators(rows: int, fields: int, levels: int, share: float = 0) -> Data:
    """Categorical fields with skewed levels, as in click logs."""
    rng = np.random.default_rng([rows, fields, levels])
    sizes = np.geomspace(2, levels, fields).astype(int)
    index = (sizes * rng.random((rows, fields)) ** 3).astype(int) + np.cumsum(sizes) - sizes
    X = sp.csr_matrix((np.ones(index.size), index.ravel(), np.arange(rows + 1) * fields))
    return X, draw_labels(X, 2, 1.0, 0, share)


def from_frame(frame: Any, target: str) -> Data:
    import pandas as pd

    frame = frame.dropna()
    X = pd.get_dummies(frame.drop(columns=target), drop_first=True).to_numpy(float)
    return np.ascontiguousarray(X), codes(frame[target].astype(str))


def r_data(package: str, name: str, target: str) -> Data:
    import rdata

    with warnings.catch_warnings(action="ignore"):
        frame = rdata.read_rda(f"/usr/lib/R/site-library/{package}/data/{name}.rda")[name]
    return from_frame(frame, target)


def sklearn_data(name: str) -> Data:
    import sklearn.datasets

    X, y = getattr(sklearn.datasets, f"load_{name}")(return_X_y=True)
    return np.ascontiguousarray(X), y


def statsmodels_data(name: str, target: str) -> Data:
    import statsmodels.api as sm

    frame = getattr(sm.datasets, name).load_pandas().data
    return from_frame(frame.assign(**{target: frame[target] > 0}), target)


def fashion(part: str) -> Data:
    """Fashion-MNIST's pixels, from 0 to 255. `part` is "train" or "t10k"."""

    def unpack(name: str, header: int) -> np.ndarray:
        packed = Path(f"/usr/share/datasets/fashion-mnist/{part}-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed)[header:], np.uint8)

    return unpack("images-idx3", 16).reshape(-1, 784).astype(float), codes(unpack("labels-idx1", 8))


def glosses(*parts_of_speech: str, **vectoriser: Any) -> Data:
    """WordNet's glosses as TF-IDF, labelled with their lexicographer file."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    entries = [
        (int(line.split(maxsplit=2)[1]), line.partition("|")[2])
        for part in parts_of_speech
        for line in Path(f"/usr/share/wordnet/data.{part}").read_text("latin-1").splitlines()
        if line[0].isdigit()
    ]
    files, texts = zip(*entries, strict=True)
    return TfidfVectorizer(**vectoriser).fit_transform(texts).sorted_indices(), codes(files)


# ---- Variations ----


def scaled(data: Data) -> Data:
    X, y = data
    return (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1), y


def divided(data: Data, divisor: float) -> Data:
    return data[0] / divisor, data[1]


def against_rest(data: Data, *positive: int) -> Data:
    return data[0], np.isin(data[1], positive).astype(int)


def single(data: Data) -> Data:
    return data[0].astype(np.float32), data[1]


def by_column(data: Data) -> Data:
    X, y = data
    return X.tocsc() if sp.issparse(X) else np.asfortranarray(X), y
