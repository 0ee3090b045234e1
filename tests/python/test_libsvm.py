"""Reading LIBSVM files."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from softlogit import LogisticRegression, read_libsvm


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "rows.svm").write_text(text)
        return tmp_path / "rows.svm"

    return write


@pytest.mark.parametrize("zero_based", [False, True])
def test_it_reads_what_scikit_learn_reads(overlapping, tmp_path, zero_based):
    X, y = overlapping(3)
    path = str(tmp_path / "rows.svm")
    dump_svmlight_file(np.maximum(X, 0), 2 * y - 1, path, zero_based=zero_based)
    ours, theirs = read_libsvm(path), load_svmlight_file(path)
    assert_array_equal(ours[0].toarray(), theirs[0].toarray(), strict=True)
    assert_array_equal(ours[1], theirs[1], strict=True)


def test_unsorted_indices_work_and_repeated_ones_add_up(written):
    X, y = read_libsvm(written("+1 3:1 1:2 # a comment\n-1 qid:4 2:1 2:5\n"), index_base=0)
    assert (X.toarray().tolist(), y.tolist()) == ([[0, 2, 0, 1], [0, 0, 6, 0]], [1, -1])
    assert X.has_canonical_format


def test_a_test_file_gets_the_columns_of_the_model(written):
    model = LogisticRegression().fit(*read_libsvm(written("1 1:1 3:1\n0 2:1\n")))
    assert read_libsvm(written("1 2:7\n"), like=model)[0].toarray().tolist() == [[0, 7, 0]]
    with pytest.warns(UserWarning, match="Ignored 1 value"):
        X, y = read_libsvm(written("0 1:4 9:1\n"), like=model)
    assert (X.toarray().tolist(), y.tolist()) == ([[4, 0, 0]], [0])


def test_a_bad_file_is_refused_with_its_line(written, tmp_path):
    with pytest.raises(ValueError, match=r"line 2.*2:x"):
        read_libsvm(written("1 1:1\n0 2:x\n"))
    with pytest.raises(OSError, match="absent"):
        read_libsvm(tmp_path / "absent")
