"""Compiles the engine ahead of use, so that later requests do not wait for Numba."""

import gc
import threading
from functools import cache

from scipy.sparse import csr_array

from dtrust_core import STRATEGIES, SVM, DTrust, loss_bounds, simulate
from dtrust_core.scenes import make_scene


def compile_engine() -> None:
    """Run every strategy on a tiny scene, to compile its loops or load them from the disk cache."""
    scene = make_scene(majority=20, minority=5)
    early_ranking = DTrust(eta=0.1)  # reaches the ranking phase within the budget
    for strategy in (early_ranking, *(strategy_class() for strategy_class in STRATEGIES.values())):
        for batch_size in (1, 2):
            run = scene.run(strategy, SVM(), budget=4, batch_size=batch_size)
            run.steps[-1].criterion.score(run.view(scene.X))
    simulate(csr_array(scene.X), scene.y, budget=1)
    loss_bounds([[0.0], [1.0]], [-1, 1], [0.5], 1)
    gc.freeze()  # otherwise each full collection traverses the libraries' objects, during a request


@cache
def start_warmup_thread() -> None:
    """Run `compile_engine` in a background thread, once per process."""
    threading.Thread(target=compile_engine, daemon=True).start()
