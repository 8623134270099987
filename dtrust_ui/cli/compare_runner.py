"""Runs the experiments of `dtrust compare`, saving each outcome and loading those already saved."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

import click
from tqdm import tqdm

from dtrust_core.experiments import Experiment, Results, generate_outcomes
from dtrust_core.experiments.checkpoint import Checkpoint, delete_expired_outcomes
from dtrust_core.experiments.execution import WorkerError, choose_worker_count, fetch_versions
from dtrust_core.experiments.experiment import Outcome, Task
from dtrust_core.strategies.function import FunctionStrategy, StrategyError


class ComparisonRunner:
    """Runs `experiments`, which have the same variants. With `resume`, saved outcomes are reused.

    Attributes:
        versions: Those of the processes that run the tasks.
        exit_status: 0, or 128 + the number of the signal that stopped it, or 1 if workers died.
    """

    def __init__(
        self, experiments: Sequence[Experiment], workers: int | None, dask: str | None, resume: bool
    ) -> None:
        self.versions, self.exit_status = fetch_versions(dask), 0
        self._checkpoints = [Checkpoint(experiment, self.versions) for experiment in experiments]
        self._outcomes: list[dict[Task, Outcome]] = [{} for _ in experiments]
        self._variants = dict(experiments[0].variants)
        self._workers, self._dask, self._resume = workers, dask, resume
        self._loaded_count, self._has_save_failed = 0, False

    def run_experiments(self, baseline: str) -> list[Results]:
        """Return the results of each experiment, which are partial if `exit_status` is not 0."""
        delete_expired_outcomes()
        try:
            with self._stop_on_signal():
                self._drop_failing_functions(baseline)
                self._run_all_tasks()
        except WorkerError as error:
            click.echo(f"Error: {error}. Try --workers 1.", err=True)
            self.exit_status = 1
        if self._loaded_count:
            click.echo(
                f"Reused {self._loaded_count:,} finished runs; --no-resume repeats them.", err=True
            )
        return [
            Results(
                replace(checkpoint.experiment, variants=self._variants),
                [outcomes[task] for task in self._list_tasks(index) if task in outcomes],
            )
            for index, (checkpoint, outcomes) in enumerate(
                zip(self._checkpoints, self._outcomes, strict=True)
            )
        ]

    def _list_tasks(self, index: int) -> list[Task]:
        tasks = self._checkpoints[index].experiment.list_tasks()
        return [task for task in tasks if task.variant_name in (None, *self._variants)]

    def _drop_failing_functions(self, baseline: str) -> None:
        """Of several functions, drop those that raise on the first seed, except `baseline`."""
        function_names = [
            name
            for name, variant in self._variants.items()
            if isinstance(variant.strategy, FunctionStrategy)
        ]
        for name in function_names if len(function_names) > 1 else ():
            try:
                for index, checkpoint in enumerate(self._checkpoints):
                    tasks = [Task(checkpoint.experiment.first_seed, name)]
                    list(self._run_tasks(index, self._load_outcomes(index, tasks), 1))
            except StrategyError as error:
                if name == baseline:
                    raise
                click.echo(f"{name} was left out: {error}", err=True)
                del self._variants[name]

    def _run_all_tasks(self) -> None:
        indices = range(len(self._checkpoints))
        pending_tasks = [self._load_outcomes(index, self._list_tasks(index)) for index in indices]
        pending_count = sum(bool(task.variant_name) for tasks in pending_tasks for task in tasks)
        run_count = len(indices) * len(self._variants) * self._checkpoints[0].experiment.seeds
        with tqdm(
            total=run_count,
            initial=run_count - pending_count,
            unit="run",
            leave=False,
            disable=None,
        ) as bar:
            for index, tasks in enumerate(pending_tasks):
                workers = self._workers or choose_worker_count(self._checkpoints[index].experiment)
                for task in self._run_tasks(index, tasks, workers):
                    bar.update(task.variant_name is not None)

    def _load_outcomes(self, index: int, tasks: list[Task]) -> list[Task]:
        """Load the saved outcomes of `tasks` of experiment `index`, and return the other tasks."""
        outcomes = self._outcomes[index]
        for task in tasks:
            # Also without `resume`: this fixes the file name before any input can be edited.
            outcome = self._checkpoints[index].load_outcome(task)
            if self._resume and outcome and task not in outcomes:
                outcomes[task] = outcome
                self._loaded_count += task.variant_name is not None
        return [task for task in tasks if task not in outcomes]

    def _run_tasks(self, index: int, tasks: list[Task], workers: int) -> Iterator[Task]:
        """Run `tasks` of experiment `index`, and yield each once its outcome is saved."""
        checkpoint = self._checkpoints[index]
        with closing(
            generate_outcomes(checkpoint.experiment, workers, self._dask, tasks)
        ) as outcomes:
            for outcome in outcomes:
                if self.exit_status:  # a callback or a user's function caught the interrupt
                    raise KeyboardInterrupt
                try:
                    checkpoint.save_outcome(outcome)
                except OSError as error:
                    if not self._has_save_failed:
                        click.echo(f"Runs cannot be saved for resuming: {error}", err=True)
                    self._has_save_failed = True
                self._outcomes[index][outcome.task] = outcome
                yield outcome.task

    @contextmanager
    def _stop_on_signal(self) -> Iterator[None]:
        """End the block on SIGINT or SIGTERM, and set `exit_status`."""

        def handle_signal(signal_number: int, frame: object) -> None:
            self.exit_status = 128 + signal_number
            raise KeyboardInterrupt

        previous_handlers = {
            number: signal.signal(number, handle_signal)
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            yield
        except BaseException:  # Numba, for one, converts KeyboardInterrupt to SystemError
            if not self.exit_status:
                raise
        finally:
            for number, handler in previous_handlers.items():
                signal.signal(number, handler)
