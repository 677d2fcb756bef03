"""Cell centres from a probability map."""

import cv2
import numpy as np
from numpy.typing import NDArray


def peaks(heat: NDArray[np.float32], threshold: float, reach: int = 1) -> NDArray[np.int32]:
    """Columns and rows of the values over `threshold` that are highest within `reach` pixels."""
    smooth = cv2.GaussianBlur(heat, (3, 3), 0.6)  # breaks the ties between int8's steps
    highest = cv2.dilate(smooth, np.ones((2 * reach + 1,) * 2, np.uint8))
    top = (smooth == highest) & (heat > threshold)
    top[1:] &= ~top[:-1]
    top[:, 1:] &= ~top[:, :-1]
    rows, columns = np.divmod(np.flatnonzero(top), heat.shape[1])
    return np.column_stack([columns, rows]).astype(np.int32)
