"""The compiled solver for the dual problem in `solver`.

With the gradient g = p − Kβ, β is optimal when no variable that can increase has a larger g than
one that can decrease. `maximise_dual` selects a block of variables and `solve_block` optimises it:
by SMO with second-order pair selection (Fan, Chen and Lin 2005), and by Newton steps where SMO
converges slowly, as with a large C or a kernel of low rank.
"""

import math

import numpy as np

from dtrust_core.array_types import ClassCodes, Floats, Indices
from dtrust_core.engine.compilation import jit, jitable, maximum

MAX_BLOCK_SIZE = 600  # variables optimised together; their kernel matrix then stays in cache
SENTINEL = 1e300  # −SENTINEL is the priority of a variable that a bound prevents from moving
MIN_CURVATURE = 1e-100  # replaces zero curvature, as between duplicate rows
BLOCK_SLACK = 0.02  # a variable on a bound joins the block if this close to violating optimality
UNBOUNDED = 1e200
FREE_VARIABLE = -1  # the class code of the variable that removes the offset: see `solver`
INDEX_MASK = 2**20 - 1  # the low bits of a priority, which are replaced by its index


@jit
def solve_one_versus_rest(
    gram: Floats,
    class_codes: ClassCodes,
    class_count: int,
    old_weights: Floats,
    old_fitted: Floats,
    C: float,
    tol: float,
    max_iterations: int,
) -> tuple[Floats, Floats, Floats, bool]:
    """Maximise the dual (eq. 5) of each class against the rest. New rows start at a = 0.

    Returns the weights β and fitted = Kβ, both (classes, labelled), the offsets, and whether every
    problem converged. The last class code may be `FREE_VARIABLE`, with zeros in `gram`.
    """
    count, old_count = len(class_codes), old_weights.shape[1]
    weights, fitted = np.empty((class_count, count)), np.empty((class_count, count))
    offsets, gram_indices = np.empty(class_count), np.empty(count, np.intp)
    targets, lower, upper = np.empty(count), np.empty(count), np.empty(count)
    all_converged = True
    for m in range(class_count if class_count > 2 else class_count - 1):
        for n in range(old_count):
            weights[m, n], fitted[m, n] = old_weights[m, n], old_fitted[m, n]
        for new in range(old_count, count):
            total = 0.0
            for n in range(old_count):
                total += weights[m, n] * gram[np.uintp(new), n]
            weights[m, new], fitted[m, new] = 0.0, total
        for n in range(count):
            gram_indices[n], targets[n] = n, 1.0 if class_codes[n] == m else -1.0
            lower[n], upper[n] = -maximum(0.0, -C * targets[n]), maximum(0.0, C * targets[n])
        if class_codes[-1] == FREE_VARIABLE:
            targets[-1], lower[-1], upper[-1] = 0.0, -UNBOUNDED, UNBOUNDED
        offsets[m], has_converged = maximise_dual(
            gram, gram_indices, targets, lower, upper, weights[m], fitted[m], tol, max_iterations
        )
        all_converged &= has_converged
    if class_count <= 2:  # a second problem mirrors the first, and one class has none
        last = class_count - 1
        offsets[last] = -offsets[0] if last else 0.0
        for n in range(count):
            weights[last, n], fitted[last, n] = -weights[0, n] if last else 0.0, 0.0
    return weights, fitted, offsets, all_converged


@jit
def compute_hull_distances(
    K: Floats, cross_gram: Floats, diagonal: Floats, tol: float, max_iterations: int
) -> Floats:
    """Return squared distances to the convex hull of K's rows: the dual with p = k(·, x), Σβ = 1.

    `cross_gram` is (points, rows), and `diagonal` is k(x, x). Stopping early overestimates.
    """
    size = len(K)
    lower, upper, beta, gradient = np.zeros(size), np.ones(size), np.empty(size), np.empty(size)
    distances = np.empty(len(diagonal))
    for x, p in enumerate(cross_gram):
        nearest = 0
        for v in range(size):
            if K[v, v] - 2 * p[v] < K[nearest, nearest] - 2 * p[nearest]:
                nearest = v
        for v in range(size):
            beta[v], gradient[v] = v == nearest, p[v] - K[nearest, v]
        solve_block(K, gradient, lower, upper, beta, tol, max_iterations)
        distance = diagonal[x]
        for v in range(size):
            distance -= beta[v] * (p[v] + gradient[v])
        distances[x] = max(distance, 0.0)
    return distances


@jitable
def maximise_dual(
    K: Floats,
    gram_indices: Indices,
    p: Floats,
    lower: Floats,
    upper: Floats,
    beta: Floats,
    fitted: Floats,
    tol: float,
    remaining_iterations: int,
) -> tuple[float, bool]:
    """Update `beta` and `fitted` = Kβ in place. Return the offset, and whether it converged."""
    gradient = np.empty(len(beta))
    is_identity = len(gram_indices) == len(fitted)
    for v in range(len(gram_indices)):
        is_identity &= gram_indices[v] == v
    block_iterations = 200
    while True:
        for v in range(len(beta)):
            gradient[v] = p[v] - (fitted[v] if is_identity else fitted[np.uintp(gram_indices[v])])
        max_gradient, min_gradient, offset = compute_gradient_range(gradient, lower, upper, beta)
        if max_gradient - min_gradient < tol or remaining_iterations <= 0:
            return offset, max_gradient - min_gradient < tol

        block = _select_block(gradient, lower, upper, beta, offset)
        # The block is reselected after an iteration limit, which grows geometrically.
        block_iterations = min(block_iterations + block_iterations // 8, remaining_iterations)
        if 3 * len(block) > len(beta) and is_identity:  # copying would cost more than it saves
            remaining_iterations -= solve_block(
                K, gradient, lower, upper, beta, tol, block_iterations
            )
            for v in range(len(beta)):
                fitted[v] = p[v] - gradient[v]
            continue
        block_tol = tol
        if len(block) > MAX_BLOCK_SIZE:
            block = _select_worst_violators(gradient, lower, upper, beta)
            block_tol = maximum(tol, (max_gradient - min_gradient) / 4)  # it omits violators
        size = len(block)
        # `sources` is the block's indices into K.
        block_K, state, sources = (
            np.empty((size, size)),
            np.empty((4, size)),
            np.empty(size, np.uintp),
        )
        for a in range(size):
            v = block[a]
            state[0, a], state[1, a] = gradient[v], lower[v]
            state[2, a], state[3, a], sources[a] = upper[v], beta[v], gram_indices[v]
        for a in range(size):
            source = sources[a]
            for b in range(size):
                block_K[a, b] = K[source, sources[b]]
        remaining_iterations -= solve_block(
            block_K, state[0], state[1], state[2], state[3], block_tol, block_iterations
        )
        for a in range(size):
            v, source = block[a], sources[a]
            change, beta[v] = state[3, a] - beta[v], state[3, a]
            if change != 0:
                for row in range(len(fitted)):
                    fitted[row] += change * K[source, row]


@jitable
def compute_gradient_range(
    gradient: Floats, lower: Floats, upper: Floats, beta: Floats
) -> tuple[float, float, float]:
    """Return the largest g that can increase, the smallest that can decrease, and the offset."""
    max_gradient, negated_min, free_sum, free = -SENTINEL, -SENTINEL, 0.0, 0
    for v in range(len(beta)):
        g, can_increase, can_decrease = gradient[v], beta[v] < upper[v], beta[v] > lower[v]
        max_gradient = maximum(max_gradient, g if can_increase else -SENTINEL)
        negated_min = maximum(negated_min, -g if can_decrease else -SENTINEL)
        free_sum += g if can_increase & can_decrease else 0.0
        free += can_increase & can_decrease
    # For a class with no label yet, no variable can increase.
    midpoint = (
        -negated_min
        if max_gradient == -SENTINEL
        else max_gradient
        if negated_min == -SENTINEL
        else (max_gradient - negated_min) / 2
    )
    return max_gradient, -negated_min, free_sum / free if free else midpoint


@jitable
def _select_block(
    gradient: Floats, lower: Floats, upper: Floats, beta: Floats, offset: float
) -> Indices:
    """Return the free variables, and those on a bound within `BLOCK_SLACK` of a violation."""
    block = np.empty(len(beta), np.intp)
    size = 0
    for v in range(len(beta)):
        residual = gradient[v] - offset
        block[size] = v
        size += ((beta[v] < upper[v]) & (residual > -BLOCK_SLACK)) | (
            (beta[v] > lower[v]) & (residual < BLOCK_SLACK)
        )
    return block[:size]


@jitable
def _select_worst_violators(
    gradient: Floats, lower: Floats, upper: Floats, beta: Floats
) -> Indices:
    """Return up to `MAX_BLOCK_SIZE` variables, alternately the worst in each direction."""
    block, size = np.empty(MAX_BLOCK_SIZE, np.intp), 0
    priority = np.empty((2, len(beta)))
    for v in range(len(beta)):
        priority[0, v] = _pack_index(gradient[v] if beta[v] < upper[v] else -SENTINEL, v)
        priority[1, v] = _pack_index(-gradient[v] if beta[v] > lower[v] else -SENTINEL, v)
    for slot in range(MAX_BLOCK_SIZE):
        max_priority = -SENTINEL
        for v in range(len(beta)):
            max_priority = maximum(max_priority, priority[slot & 1, v])
        if max_priority > -UNBOUNDED:
            block[size] = chosen = _unpack_index(max_priority)
            priority[0, chosen] = priority[1, chosen] = -SENTINEL
            size += 1
    return block[:size]


@jitable
def solve_block(
    K: Floats,
    gradient: Floats,
    lower: Floats,
    upper: Floats,
    beta: Floats,
    tol: float,
    max_iterations: int,
) -> int:
    """Optimise `beta` and update `gradient` in place. Return the number of iterations."""
    size = len(beta)
    diagonal = np.empty(size)
    for v in range(size):
        diagonal[v] = K[v, v]
    iteration = last_newton_iteration = 0
    pivot, step, up, down = 0.0, 0.0, np.uintp(0), np.uintp(0)
    while True:
        max_priority = -SENTINEL
        for v in range(size):  # one pass ends the last step and begins the next
            gradient[v] = g = gradient[v] - step * (K[up, v] - K[down, v])
            max_priority = maximum(
                max_priority, _pack_index(g - pivot if beta[v] < upper[v] else -SENTINEL, v)
            )
        if iteration == max_iterations:
            return iteration
        iteration += 1
        if max_priority < -UNBOUNDED:
            return iteration
        if iteration % 16 == 0:
            free = 0
            for v in range(size):
                free += (lower[v] < beta[v]) & (beta[v] < upper[v])
            # Switch once SMO has cost about as much as the Newton steps would.
            if (iteration - last_newton_iteration) * (size + 50) > free * free * (free + 60) / 6:
                _take_newton_steps(K, gradient, lower, upper, beta)
                last_newton_iteration, step = iteration, 0.0
                continue

        up = _unpack_index(max_priority)
        max_gradient, K_up, max_gain, max_gap = gradient[up], diagonal[up], 0.0, 0.0
        for v in range(size):
            gap = maximum(max_gradient - gradient[v], 0.0) * (beta[v] > lower[v])
            gain = gap * gap / maximum(K_up + diagonal[v] - 2 * K[up, v], MIN_CURVATURE)
            max_gain = maximum(max_gain, _pack_index(gain + 1 / SENTINEL, v))
            max_gap = maximum(max_gap, gap)
        if max_gap < 0.999 * tol:
            if abs(max_gradient - pivot) < 1e6 * tol:
                return iteration
            pivot, step = max_gradient, 0.0  # packing may have hidden a larger gradient: retry
            continue

        down = _unpack_index(max_gain)
        step = (max_gradient - gradient[down]) / maximum(
            K_up + diagonal[down] - 2 * K[up, down], MIN_CURVATURE
        )
        step = min(min(step, upper[up] - beta[up]), beta[down] - lower[down])
        beta[up] = _step_within_bounds(beta[up], step, lower[up], upper[up], K_up)
        beta[down] = _step_within_bounds(
            beta[down], -step, lower[down], upper[down], diagonal[down]
        )


@jitable
def _pack_index(priority: float, v: int) -> float:
    """Store `v` in the low bits of `priority`, so that a vectorised maximum is also an argmax."""
    return np.int64(np.float64(priority).view(np.int64) & ~INDEX_MASK | v).view(np.float64)


@jitable
def _unpack_index(priority: float) -> np.uintp:
    return np.uintp(np.float64(priority).view(np.int64) & INDEX_MASK)


@jitable
def _step_within_bounds(
    value: float, step: float, lower: float, upper: float, k_xx: float
) -> float:
    """Return value + step, snapped to a bound within rounding: support vector counts need it."""
    # With a very large C, a relative tolerance alone could change the decision values.
    max_rounding = 1e-6 / maximum(k_xx, MIN_CURVATURE) + 4e-16 * (abs(step) + abs(value))
    rounding = min(1e-11 * abs(step) + 1e-14 * abs(value), max_rounding)
    if step > 0 and value + step >= upper - rounding:
        return upper
    if step < 0 and value + step <= lower + rounding:
        return lower
    return value + step


@jitable
def _take_newton_steps(
    K: Floats, gradient: Floats, lower: Floats, upper: Floats, beta: Floats
) -> None:
    """Optimise the free variables by Newton steps, fixing each one that reaches a bound."""
    free, K_direction = np.empty(len(beta), np.intp), np.empty(len(beta))
    for _ in range(64):
        count = 0
        for v in range(len(beta)):
            free[count], K_direction[v] = v, 0.0
            count += (lower[v] < beta[v]) & (beta[v] < upper[v])
        if count < 3:
            return
        direction = _compute_newton_direction(K, gradient, free[:count])
        for a in range(count):
            component, row = direction[a], np.uintp(free[a])
            for u in range(len(beta)):
                K_direction[u] += component * K[row, u]
        slope, curvature, max_step = 0.0, 0.0, UNBOUNDED
        for a in range(count):
            v = free[a]
            slope += direction[a] * (gradient[v] - gradient[free[count - 1]])
            curvature += direction[a] * K_direction[v]
            if direction[a] != 0:
                max_step = min(
                    max_step,
                    ((upper[v] if direction[a] > 0 else lower[v]) - beta[v]) / direction[a],
                )
        if slope <= 0:
            return
        step = max_step if slope >= max_step * curvature else slope / curvature
        for a in range(count):
            v = free[a]
            beta[v] = _step_within_bounds(beta[v], step * direction[a], lower[v], upper[v], K[v, v])
        for u in range(len(beta)):
            gradient[u] -= step * K_direction[u]
        if step < max_step:
            return


@jitable
def _compute_newton_direction(K: Floats, gradient: Floats, free: Indices) -> Floats:
    """Solve the free variables' equations by Cholesky; the last variable keeps Σβ constant."""
    size, last = len(free) - 1, free[-1]
    factor, direction = np.empty((size, size)), np.empty(size + 1)
    direction[size] = 0.0
    for a in range(size):
        u = free[a]
        for b in range(a + 1):
            entry = K[u, free[b]] - K[u, last] - K[last, free[b]] + K[last, last]
            for c in range(b):
                entry -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = entry / factor[b, b]
            else:  # the ridge turns a singular direction into a long step towards a bound
                factor[a, a] = math.sqrt(
                    maximum(entry, 0.0) + 1e-11 * (K[u, u] + K[last, last]) + MIN_CURVATURE
                )
        entry = gradient[u] - gradient[last]
        for c in range(a):
            entry -= factor[a, c] * direction[c]
        direction[a] = entry / factor[a, a]
    for a in range(size - 1, -1, -1):
        direction[a] /= factor[a, a]
        for c in range(a):
            direction[c] -= factor[a, c] * direction[a]
        direction[size] -= direction[a]
    return direction
