"""Arithmetic on PDF's transformation matrices."""

import numpy as np
from pikepdf import Matrix


def inverse(matrix: Matrix) -> Matrix:
    """`Matrix.inverse` gets the translation wrong in pikepdf 8, the last with wheels for older Macs."""
    a, b, c, d, e, f = matrix.shorthand
    return Matrix(*np.linalg.inv([[a, b, 0], [c, d, 0], [e, f, 1]])[:, :2].ravel().tolist())
