"""Source for NUTS's log density where discrete parameters are summed out.

It calls the model's compiled density at each configuration, and averages the gradients with the
configurations' probabilities. So no graph is rewritten, and any model can be summed.
"""

import numpy as np

from validation.model.density import Summation

SOURCE = """
def logp(size, x, gradient, result, table):
    try:
        rows, width, parts = table[0], table[1], table[2]
        points = carray(pointer(table[3]), (rows, width), np.float64)
        places = carray(pointer(table[4]), (size,), np.int64)
        ends = carray(pointer(table[5]), (parts + 1,), np.int64)
        inner = carray(pointer(table[6]), (table[7],), np.int64)
        point, slopes, heights = np.empty(width), np.zeros((rows, width)), np.empty(rows)
        for row in range(parts == 1, rows):
            for i in range(width):
                point[i] = points[row, i]
            for i in range(size):
                point[places[i]] = carray(pointer(x), (size,), np.float64)[i]
            code = evaluate(width, np.int64(point.ctypes.data), slopes[row], heights[row:], inner)
            if code != 0 and (code != {wall} or row == 0):
                return code
        result[0] = (1 - parts) * heights[0] if parts > 1 else 0.0
        for i in range(size):
            gradient[i] = (1 - parts) * slopes[0, places[i]]
        for part in range(parts):
            top, mass = -np.inf, 0.0
            for row in range(ends[part], ends[part + 1]):
                top = max(top, heights[row])
            if top == -np.inf:
                return {wall}
            for row in range(ends[part], ends[part + 1]):
                heights[row] = np.exp(heights[row] - top)
                mass += heights[row]
            result[0] += top + np.log(mass)
            for row in range(ends[part], ends[part + 1]):
                for i in range(size if heights[row] > 0 else 0):
                    gradient[i] += heights[row] / mass * slopes[row, places[i]]
        return 0
    except Exception:
        return 1
"""


def summation_table(summed: Summation, inner: list[int]) -> tuple[list[int], list[np.ndarray]]:
    """What `SOURCE` reads, around the density's own table, and the arrays that it points to."""
    whole = [np.array(each, dtype=np.int64) for each in (summed.continuous, summed.ends, inner)]
    arrays = [np.ascontiguousarray(summed.points, dtype=float), *whole]
    addresses = [array.ctypes.data for array in arrays]
    return [*summed.points.shape, len(summed.ends) - 1, *addresses, len(inner)], arrays
