"""Array types, and one integer type for each index space.

| Type | Indexes | Example |
|---|---|---|
| `RowIndices` | The rows of a data set, test rows included | `Run.queries` |
| `PoolIndices` | The rows of a learner's pool | `Step.picks`, `Model.rows` |
| `LabelIndices` | A model's labelled rows, in the order taught | The columns of `Model.weights` |
| `ClassCodes` | The sorted classes | `Dataset.y`, `Model.class_codes` |
| `Indices` | Anything else, or any of these | |

mypy tells them apart, and follows them through slicing and indexing: `run.pool[step.picks]` is
`RowIndices`. Declare the space of a new array with `.astype(PoolIndex)` or `dtype=PoolIndex`.
"""

from typing import TYPE_CHECKING, Any, NewType

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    RowIndex = NewType("RowIndex", np.intp)
    PoolIndex = NewType("PoolIndex", np.intp)
    LabelIndex = NewType("LabelIndex", np.intp)
    ClassCode = NewType("ClassCode", np.intp)
else:  # NumPy does not accept a NewType as a dtype
    RowIndex = PoolIndex = LabelIndex = ClassCode = np.intp

type RowIndices = NDArray[RowIndex]
type PoolIndices = NDArray[PoolIndex]
type LabelIndices = NDArray[LabelIndex]
type ClassCodes = NDArray[ClassCode]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Matrix = Any  # a float64 array or CSR array, (rows, features)
