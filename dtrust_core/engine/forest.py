"""A forest of randomised decision trees, after Geurts, Ernst and Wehenkel (2006).

Each node keeps the best of some random splits, by Gini impurity, until its rows have one class.
A threshold is drawn between two rows of different classes, so it falls where the data is dense,
also in a skewed feature.

scikit-learn's forests are the oracle in tests. They are not used because every answer refits the
forest, and on a hundred rows their validation takes far longer than their trees; and because they
store every class at every node, which takes gigabytes for 20,000 labels of 200 classes.
"""

import numpy as np
from numpy.typing import NDArray

from dtrust_core.array_types import ClassCodes, Floats, Indices, Mask
from dtrust_core.engine.compilation import jit, jitable

MIN_CANDIDATES, MAX_CANDIDATES, CANDIDATES_PER_FEATURE = 4, 32, 0.7  # splits tried at each node
LEAF = -1
# The columns of a tree's nodes. A node's rows are start:stop, in the tree's own order of rows.
FEATURE, LEFT_CHILD, START, STOP = range(4)
type Singles = NDArray[np.float32]
type Integers = NDArray[np.int32]
type BinaryIndex = tuple[Mask, Singles, Indices, Indices]


class Forest:
    """`tree_count` trees fitted to `X`, (rows, features), and `class_codes`."""

    def __init__(self, X: Floats, class_codes: ClassCodes, tree_count: int, seed: int) -> None:
        columns, rng = _to_singles(X.T), np.random.default_rng(seed)
        candidates = np.clip(CANDIDATES_PER_FEATURE * len(columns), MIN_CANDIDATES, MAX_CANDIDATES)
        self._class_count, self._trees = class_codes.max() + 1, []
        self.importances: Floats = np.zeros(len(columns))  # the impurity that each feature removes
        nodes, thresholds = np.empty((2 * len(X), 4), np.int32), np.empty(2 * len(X), np.float32)
        data = columns, class_codes, _index_binary_features(columns)
        work_space = (
            np.arange(len(columns)),
            np.empty((2, self._class_count)),
            np.empty_like(class_codes),
        )
        for state in rng.integers(1, 2**31 - 1, (tree_count, 1)):
            rows = np.arange(len(X))
            outputs = nodes, thresholds, rows, self.importances
            size = _grow_tree(*data, int(candidates), state, *work_space, *outputs)
            leaf_codes = class_codes[rows].astype(np.int32)
            self._trees.append((nodes[:size].copy(), thresholds[:size].copy(), leaf_codes))

    def predict_proba(self, X: Floats) -> Floats:
        """(rows, classes): each class's share of a row's leaf, averaged over the trees."""
        points, votes = _to_singles(X), np.zeros((len(X), self._class_count))
        for tree in self._trees:
            _add_votes(points, *tree, votes)
        return votes / len(self._trees)


def _to_singles(X: Floats) -> Singles:
    return np.ascontiguousarray(X.clip(-1e30, 1e30), np.float32)


def _index_binary_features(columns: Singles) -> BinaryIndex:
    """(is_binary, thresholds, starts, rows): feature f is high at rows[starts[f] : starts[f + 1]].

    One-hot features make trees as deep as they are many, so trying one must not visit every row.
    """
    low, high = columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True)
    is_binary = np.all((columns == low) | (columns == high), axis=1)
    features, rows = np.nonzero((columns > low) & is_binary[:, None])
    starts = np.searchsorted(features, np.arange(len(columns) + 1))
    return is_binary, _to_singles(low / 2 + high / 2).ravel(), starts, np.ascontiguousarray(rows)


@jitable
def _draw_uniform(state: Indices) -> float:
    """In (0, 1), by Park and Miller's generator. NumPy's takes seconds to compile."""
    state[0] = state[0] * 48271 % 2147483647
    return state[0] / 2147483647


@jitable
def _draw_threshold(
    column: Singles, class_codes: ClassCodes, rows: Indices, state: Indices
) -> float:
    """A threshold that splits `rows`, which have several classes, unless `column` is constant."""
    first, index = rows[int(_draw_uniform(state) * len(rows))], 0
    for _ in range(len(rows)):
        index = int(_draw_uniform(state) * len(rows))
        if class_codes[rows[index]] != class_codes[first]:
            break
    low, high = min(column[first], column[rows[index]]), max(column[first], column[rows[index]])
    if low == high:
        for row in rows:
            low, high = min(low, column[row]), max(high, column[row])
    threshold = np.float32(low + _draw_uniform(state) * (high - low))
    return threshold if threshold < high else low  # type: ignore[return-value]


@jitable
def _compute_gain(total: Floats, right: Floats, size: int) -> float:
    """The Gini impurity, times rows, that a split removes; −1 if one side is empty.

    `total` counts each class among a node's `size` rows, and `right` among those on the right.
    """
    right_size = left_squares = right_squares = squares = 0.0
    for m in range(len(right)):
        right_size += right[m]
        left_squares += (total[m] - right[m]) ** 2
        right_squares += right[m] ** 2
        squares += total[m] ** 2
    if not 0 < right_size < size:
        return -1.0
    return max(left_squares / (size - right_size) + right_squares / right_size - squares / size, 0)


@jit
def _grow_tree(
    columns: Singles,
    class_codes: ClassCodes,
    binary_index: BinaryIndex,
    candidate_count: int,
    state: Indices,
    features: Indices,
    counts: Floats,
    row_nodes: Indices,
    nodes: Integers,
    thresholds: Singles,
    all_rows: Indices,
    importances: Floats,
) -> int:
    """Fill `nodes` and `thresholds`, sort `all_rows` by leaf, and return the number of nodes.

    `features`, `counts` and `row_nodes` are work space: allocating in here is slow to compile.
    """
    nodes[0, START], nodes[0, STOP] = 0, len(all_rows)
    node, node_count, total, right = -1, 1, counts[0], counts[1]
    is_binary, midpoints, starts, high_rows = binary_index
    max_visits = max(len(features), candidate_count) if len(features) else 0
    while node + 1 < node_count:
        node += 1
        start, stop = nodes[node, START], nodes[node, STOP]
        rows, nodes[node, FEATURE] = all_rows[start:stop], LEAF
        for m in range(len(total)):
            total[m] = 0
        for row in rows:
            total[class_codes[row]] += 1
            row_nodes[row] = node
        if total[class_codes[rows[0]]] == len(rows):
            nodes[node, STOP] = start + 1  # one row stands for a pure leaf
            continue

        best_gain, tried, visited = -1.0, 0, 0
        while tried < candidate_count and visited < max_visits:
            slot = visited % len(features)  # the features are shuffled as they are visited
            other = slot + int(_draw_uniform(state) * (len(features) - slot))
            features[slot], features[other] = features[other], features[slot]
            visited, feature = visited + 1, features[slot]
            column, threshold = columns[feature], midpoints[feature]
            for m in range(len(right)):
                right[m] = 0
            if is_binary[feature] and starts[feature + 1] - starts[feature] < len(rows):
                for row in high_rows[starts[feature] : starts[feature + 1]]:
                    right[class_codes[row]] += row_nodes[row] == node
            else:
                threshold = _draw_threshold(column, class_codes, rows, state)
                for row in rows:
                    right[class_codes[row]] += column[row] > threshold
            gain = _compute_gain(total, right, len(rows))
            tried += gain >= 0
            if gain > best_gain:
                best_gain, nodes[node, FEATURE], thresholds[node] = gain, feature, threshold
        if not tried:  # identical rows of different classes
            continue

        importances[nodes[node, FEATURE]] += best_gain
        column, left_size = columns[nodes[node, FEATURE]], 0
        for index in range(len(rows)):
            if column[rows[index]] <= thresholds[node]:
                rows[index], rows[left_size] = rows[left_size], rows[index]
                left_size += 1
        nodes[node, LEFT_CHILD] = node_count
        nodes[node_count, START], nodes[node_count, STOP] = start, start + left_size
        nodes[node_count + 1, START], nodes[node_count + 1, STOP] = start + left_size, stop
        node_count += 2
    return node_count


@jit
def _add_votes(
    points: Singles, nodes: Integers, thresholds: Singles, class_codes: Integers, votes: Floats
) -> None:
    for point in range(len(points)):
        node = 0
        while nodes[node, FEATURE] != LEAF:
            is_right = points[point, nodes[node, FEATURE]] > thresholds[node]
            node = nodes[node, LEFT_CHILD] + is_right
        start, stop = nodes[node, START], nodes[node, STOP]
        for index in range(start, stop):
            votes[point, class_codes[index]] += 1 / (stop - start)
