"""Counts the fingerprints that works share, with scikit-learn and SciPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer

from autograder.classroom.similarity.fingerprints import Fingerprinter
from autograder.classroom.similarity.works import Work

type Table = NDArray[Any]
type Sparse = Any  # a row for each work or file, and a column for each fingerprint


class Overlap:
    def __init__(self, works: Sequence[Work], fingerprinter: Fingerprinter) -> None:
        texts = [text for each in works for text in each.texts.values()]
        self.columns: dict[str, int] = {}
        self.files: Sparse = csr_array((len(texts), 0), dtype=np.float32)
        if any(map(fingerprinter.of, texts)):  # The vectorizer raises an error if there are none.
            vectorizer = CountVectorizer(analyzer=fingerprinter.of, dtype=np.float32)
            self.files = csr_array(vectorizer.fit_transform(texts))
            self.columns = vectorizer.vocabulary_
        self.owners = np.repeat(np.arange(len(works)), [len(each.texts) for each in works])
        places = (self.owners, np.arange(len(texts)))
        owning = csr_array((np.ones(len(texts), np.float32), places), (len(works), len(texts)))
        self.wholes: Sparse = (owning @ self.files).sign().sorted_indices()
        self._having = self.wholes.T.tocsr()

    def shared(self, rows: Sparse) -> Table:
        """How much of each row each work has."""
        table: Table = (rows @ self._having).toarray()
        return table
