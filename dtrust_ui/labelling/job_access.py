"""The current user's labelling state, and their access to the job store and the job cache."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from dtrust_core.labelling.job import Answer, Job
from dtrust_core.labelling.job_cache import JobCache, LoadedJob
from dtrust_core.labelling.job_table import load_job_table
from dtrust_core.labelling.store import JobStore
from dtrust_core.tables import Prepared, Table
from dtrust_core.validation import InputError
from dtrust_ui.classroom.current_user import is_teacher
from dtrust_ui.cleanup import CLEANUP_FUNCTIONS
from dtrust_ui.server.credentials import generate_token, get_owner_token, parse_user_token
from dtrust_ui.shell.session import get_cookies, get_session
from dtrust_ui.workers import run_table_task

JOB_IDLE_FACTOR = 3  # a student's job stays in memory longer than other results

JOB_CACHE = JobCache(run_table_task)
CLEANUP_FUNCTIONS.append(lambda seconds: JOB_CACHE.expire_jobs(JOB_IDLE_FACTOR * seconds))


@dataclass
class LabellingState:
    """What the Label page keeps outside the URL and the job store.

    Attributes:
        user_token: The token that owns this user's jobs.
        pending_query_id: The query on screen, or "" once it has been answered.
        unconfirmed_class_name: A new class name that was rejected once, as a spelling of another.
        undone_answers: The answers that can be redone, by the hash of the job's state.
    """

    user_token: str = ""
    pending_query_id: str = ""
    unconfirmed_class_name: str = ""
    undone_answers: dict[int, Answer] = field(default_factory=dict)


def get_labelling_state() -> LabellingState:
    return get_session().get_state(LabellingState)


def get_job_store() -> JobStore:
    """Return the store, with full access for a teacher and for the server's owner."""
    return JobStore(has_full_access=is_teacher() or get_owner_token().matches_cookie(get_cookies()))


def get_user_token() -> str:
    """Return the token from the browser's cookie or, without one, a token for this session."""
    state = get_labelling_state()
    state.user_token = state.user_token or parse_user_token(get_cookies()) or generate_token()
    return state.user_token


def save_change(change: Callable[[JobStore, str], object]) -> None:
    """Call `change(store, user)`. The message of an InputError says that nothing was saved."""
    try:
        change(get_job_store(), get_user_token())
    except InputError as error:
        raise InputError(f"That was not saved. {error}") from error


def get_loaded_job(store: JobStore, user: str, job: Job) -> LoadedJob:
    """Return the cached table and learner of `job`, loading them from `store` on a miss."""

    def load_table() -> tuple[Table, Prepared]:
        return run_table_task(partial(load_job_table, job, store.load_table_data(user, job.id)))

    loaded_job = JOB_CACHE.get_or_load(job, load_table)
    loaded_job.snapshots[user] = job
    return loaded_job
