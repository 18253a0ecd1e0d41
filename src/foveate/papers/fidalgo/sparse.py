"""Sparse coding: exact L1 codes, and learning a dictionary for them."""

from typing import Any

import numpy as np

from foveate.arrays import Array, l2_normalize
from foveate.papers.shared.vocabulary import Spread
from foveate.runtime.kernels import kernel

_F = np.float32
# Yang's beta: the weight of |s|^2, which keeps the equations solvable when atoms repeat.
_RIDGE = 1e-4
_TOLERANCE = 1e-4
_CHUNK = 256
_BATCH, _ROUNDS = 4096, 50


class Coder:
    """Codes descriptors with the rows of `atoms`, by minimising |x - s atoms|^2 / 2 + sparsity |s|_1."""

    def __init__(self, atoms: Array, sparsity: float) -> None:
        self._atoms, self._sparsity = atoms, _F(sparsity)
        self._gram = atoms @ atoms.T
        self._gram[np.diag_indices(len(atoms))] += _F(2 * _RIDGE)

    def code(self, descriptors: Array) -> Any:
        """A SciPy CSR array of shape (descriptors, atoms)."""
        from scipy.sparse import csr_array

        most = min(len(self._atoms), self._atoms.shape[1] + 8)  # a few to spare while atoms change places
        chosen, values = np.empty((len(descriptors), most), np.int32), np.empty((len(descriptors), most), _F)
        counts = np.empty(len(descriptors), np.int32)
        for start in range(0, len(descriptors), _CHUNK):
            rows = slice(start, start + _CHUNK)
            correlations = descriptors[rows] @ self._atoms.T
            _feature_sign(correlations, self._gram, self._sparsity, chosen[rows], values[rows], counts[rows])
        used = np.arange(most) < counts[:, None]
        starts = np.append(0, np.cumsum(counts))
        return csr_array((values[used], chosen[used], starts), (len(descriptors), len(self._atoms)))


def learn_atoms(
    descriptors: Array, count: int, sparsity: float, rng: np.random.Generator, spread: Spread = map
) -> Array:
    """Online dictionary learning (Mairal et al., 2010). Atoms have length one."""
    from scipy.sparse import vstack

    def random_atoms(number: int) -> Array:
        picked = descriptors[rng.integers(len(descriptors), size=number)]
        return l2_normalize(picked + rng.normal(0, 0.003, picked.shape).astype(_F))

    atoms, order = random_atoms(count), rng.permutation(len(descriptors))
    together, fitted = np.zeros((count, count), _F), np.zeros_like(atoms)
    for index in range(_ROUNDS):
        batch = descriptors[order.take(np.arange(min(_BATCH, len(order))) + index * _BATCH, mode="wrap")]
        codes = vstack(
            list(spread(Coder(atoms, sparsity).code, np.split(batch, range(512, len(batch), 512))))
        )
        memory = _F((index / (index + 1)) ** 4)  # early codes came from a poor dictionary
        together *= memory
        pairs = (codes.T @ codes).tocoo()
        together[pairs.row, pairs.col] += pairs.data
        fitted = memory * fitted + codes.T @ batch
        _update_atoms(atoms, together, fitted)
        unused = together.diagonal() < 1e-6
        atoms[unused] = random_atoms(unused.sum())
    return atoms


@kernel
def _update_atoms(atoms: Array, together: Array, fitted: Array) -> None:
    """Move each atom in turn to where it best explains what the others leave."""
    for atom in range(len(atoms)):
        target = fitted[atom].copy()
        for other in range(len(atoms)):
            weight, row = together[atom, other], atoms[other]
            if weight != 0 and other != atom:
                for i in range(len(target)):
                    target[i] -= weight * row[i]
        length = np.sqrt(np.sum(target * target))
        if length > 1e-6:
            for i in range(len(target)):
                atoms[atom, i] = target[i] / length


@kernel
def _feature_sign(
    correlations: Array, gram: Array, sparsity: np.float32, chosen: Array, values: Array, counts: Array
) -> None:
    """Feature-sign search (Lee et al., 2007).

    Add the atom that correlates most with the residual, and solve for the active atoms with their
    signs fixed. If a sign would flip, stop where that value reaches zero, drop it, and solve again.
    """
    most = chosen.shape[1]
    residual, factor = np.empty(len(gram), _F), np.empty((most, most))
    signs, goal = np.empty(most), np.empty(most)
    for row in range(len(correlations)):
        active, code, given, count = chosen[row], values[row], correlations[row], 0
        for _ in range(8 * most):
            best = _largest_residual(given, gram, active[:count], code, residual)
            if abs(residual[best]) <= sparsity + _TOLERANCE or count == most:
                break
            active[count], code[count], signs[count] = best, 0, np.sign(residual[best])
            factored, count = count, count + 1
            while True:
                for i in range(count):
                    goal[i] = given[active[i]] - sparsity * signs[i]
                _solve(gram, active[:count], factor, factored, goal)
                share, leaving = 1.0, -1
                for i in range(count):
                    if goal[i] * signs[i] < 0 and code[i] / (code[i] - goal[i]) < share:
                        share, leaving = code[i] / (code[i] - goal[i]), i
                for i in range(count):
                    code[i] += share * (goal[i] - code[i])
                if leaving < 0:
                    break
                factored, count = leaving, count - 1
                active[leaving], code[leaving], signs[leaving] = active[count], code[count], signs[count]
        counts[row] = count


@kernel
def _largest_residual(given: Array, gram: Array, active: Array, code: Array, residual: Array) -> int:
    """Fill in each inactive atom's correlation with the residual, and return the strongest."""
    for i in range(len(residual)):
        residual[i] = given[i]
    for index in range(0, len(active), 2):  # two rows at a time halves the writes
        other = min(index + 1, len(active) - 1)
        first, second = gram[active[index]], gram[active[other]]
        a, b = code[index], code[other] if other > index else _F(0)
        for i in range(len(residual)):
            residual[i] -= a * first[i] + b * second[i]
    for atom in active:
        residual[atom] = 0
    # Magnitudes of floats order as their bits do. With the atom's number in place of the lowest
    # bits, one integer maximum, which vectorises, finds it.
    bits, top = residual.view(np.int32), np.int32(0)
    for i in range(len(bits)):
        top = max(top, np.int32((bits[i] & 0x7FFFE000) | i))
    return int(top & 0x1FFF)


@kernel
def _solve(gram: Array, active: Array, factor: Array, factored: int, values: Array) -> None:
    """Solve in place with the active atoms' Gram matrix, whose first `factored` Cholesky rows stand."""
    for i in range(len(active)):
        for j in range(i + 1 if i >= factored else 0):
            total = float(gram[active[i], active[j]])
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total * factor[j, j] if j < i else 1 / np.sqrt(max(total, _RIDGE))  # kept inverted
        for j in range(i):
            values[i] -= factor[i, j] * values[j]
        values[i] *= factor[i, i]
    for i in range(len(active) - 1, -1, -1):
        values[i] *= factor[i, i]
        for j in range(i):
            values[j] -= factor[i, j] * values[i]
