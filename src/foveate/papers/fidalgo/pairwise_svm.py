"""The classifier of AutoBlurCNN; Fidalgo et al., section 4.3.3."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foveate.arrays import Array
from foveate.errors import InputError
from foveate.steps.head import Linear

_MOST_PAIRED = 300


@dataclass(frozen=True, kw_only=True)
class PairwiseSvm(Linear):
    """One linear SVM for each pair of classes, with balanced class weights, as in Fidalgo's CNN code."""

    name = "pairwise-svm"
    C: float = 1.0

    def fit(self, features: Array, labels: Array) -> Self:
        from sklearn.svm import SVC

        if labels.max() >= _MOST_PAIRED:
            raise InputError(f"an SVM for each pair suits up to {_MOST_PAIRED} classes; leave out --paper")
        svm = SVC(kernel="linear", C=self.C, class_weight="balanced").fit(features, labels)
        sign = -1 if len(svm.classes_) == 2 else 1  # with two classes, scikit-learn scores the second
        pairs = np.array(np.triu_indices(len(svm.classes_), 1))
        weights = (sign * svm.coef_.T).astype(np.float32)
        return self.having_learned(weights=weights, bias=sign * svm.intercept_, pairs=pairs)

    def scores(self, features: Array) -> Array:
        """Votes, with ties broken by the margins."""
        margins = super().scores(features).T
        first, second = self.learned["pairs"]
        classes = second[-1] + 1
        votes = 0.5 * np.sign(margins) + np.tanh(margins) / (2 * classes)
        totals = np.zeros((classes, len(features)))
        np.add.at(totals, first, votes)
        np.subtract.at(totals, second, votes)
        return totals.T * 2 / classes
