"""`JobStore` and `JobCache`: access, concurrency, class changes and blind checks."""

import random
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from dtrust_core import InputError
from dtrust_core.labelling import job_cache
from dtrust_core.labelling.blind_check import score_checks
from dtrust_core.labelling.job import Answer
from dtrust_core.labelling.job_cache import JobCache, LoadedJob
from dtrust_core.labelling.job_table import load_job_table, serialise_table
from dtrust_core.labelling.store import JobNotFoundError, JobStore, StaleJobError
from dtrust_core.tables import guess_label, prepare, read_table


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("DTRUST_DATA_DIR", str(tmp_path))
    return JobStore()


def test_cache_loads_a_job_once_and_evicts_the_least_recently_used(store, monkeypatch):
    jobs = [store.create_job("ann", "digits", builtin_dataset="digits") for _ in range(3)]
    loaded_jobs = []
    cache, table_and_features = JobCache(), load_job_table(jobs[0], None)

    def get_cached(job):
        return cache.get_or_load(job, lambda: loaded_jobs.append(job) or table_and_features)

    with ThreadPoolExecutor(4) as executor:
        [first] = set(executor.map(get_cached, [jobs[0]] * 8))
    monkeypatch.setattr(job_cache, "MAX_CACHE_BYTES", 2.5 * first.nbytes)
    second = weakref.ref(get_cached(jobs[1]))
    assert get_cached(jobs[0]) is first
    get_cached(jobs[2])
    assert second() is None
    assert get_cached(jobs[0]) is first
    assert loaded_jobs == jobs


def test_concurrent_duplicate_answers_and_undos_apply_once(store):
    job_id = store.create_job("ann", "digits", builtin_dataset="digits").id
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(lambda row: store.add_answer("ann", job_id, row, "a"), [1, 1, 2, 2]))
    store.add_answer("ann", job_id, 1, "b")
    assert store.load_job("ann", job_id).labels_by_row == {1: "b", 2: "a"}
    with ThreadPoolExecutor(2) as executor:
        list(executor.map(partial(store.undo_answer, "ann"), [store.load_job("ann", job_id)] * 2))
    assert sorted(JobStore().load_job("ann", job_id).answers) == [Answer(1, "a"), Answer(2, "a")]


def test_other_user_cannot_read_or_delete_a_job(store):
    job_id = store.create_job("ann", "secret.csv", table_data=b"secret" * 5000).id
    store.add_answer("ann", job_id, 0, "secret")
    store.add_class("ann", job_id, "secret")
    assert store.list_job_names("bob") == {}
    for method in (store.load_job, store.load_table_data, store.delete_job):
        with pytest.raises(JobNotFoundError):
            method("bob", job_id)
    with pytest.raises(JobNotFoundError):
        store.undo_answer("bob", store.load_job("ann", job_id))
    store.delete_job("ann", job_id)
    assert all(b"secret" not in file.read_bytes() for file in store.path.parent.iterdir())


def test_access_requires_the_secret_or_full_access(store):
    job, other = (
        store.create_job(owner, "digits", builtin_dataset="digits") for owner in ("ann", "bob")
    )
    for wrong_secret in ("", job.id, other.secret):
        store.grant_access("bob", job.id, wrong_secret)
    assert list(store.list_job_names("bob")) == [other.id]
    store.grant_access("bob", job.id, job.secret)
    assert list(store.list_job_names("bob")) == [other.id, job.id]
    assert list(store.list_job_names("ann")) == [job.id]
    assert list(JobStore(has_full_access=True).list_job_names("ann")) == [job.id, other.id]


def test_stale_snapshot_cannot_overwrite_an_answer(store):
    stale = store.create_job("ann", "digits", builtin_dataset="digits")
    store.add_answer("ann", stale.id, 1, "a", snapshot=stale)
    store.add_answer("ann", stale.id, 1, "a", snapshot=stale)
    for label in ("b", None):
        with pytest.raises(StaleJobError, match="“a”"):
            store.add_answer("ann", stale.id, 1, label, snapshot=stale)
    fresh = store.load_job("ann", stale.id)
    store.add_answer("ann", stale.id, 1, "b", snapshot=fresh)
    store.rename_class("ann", fresh, "b", "c")
    with pytest.raises(StaleJobError, match="classes"):
        store.add_answer("ann", stale.id, 2, "b", snapshot=fresh)
    assert store.load_job("ann", stale.id).labels_by_row == {1: "c"}


@pytest.mark.parametrize("row", [1, 2])
def test_stale_snapshot_cannot_undo_an_answer(store, row):
    job_id = store.create_job("ann", "digits", builtin_dataset="digits").id
    store.add_answer("ann", job_id, 1, "a")
    stale = store.load_job("ann", job_id)
    store.add_answer("ann", job_id, row, "b")
    with pytest.raises(StaleJobError, match="undo"):
        store.undo_answer("ann", stale)
    assert store.load_job("ann", job_id).answers == (Answer(1, "a"), Answer(row, "b"))


@pytest.mark.parametrize(
    ("changes", "classes", "labels"),
    [
        ([("elm", "ash")], "ash oak yew", "ash oak ash oak yew ash"),
        ([("oak", "elm")], "elm yew", "elm elm elm elm yew elm"),
        ([("elm", "yew")], "yew oak", "yew oak yew oak yew yew"),
        ([("elm", None)], "oak yew", "- oak - oak yew -"),
        ([("yew", None)], "elm oak", "elm oak elm oak - elm"),
        ([("elm", "x"), ("oak", "elm"), ("x", "oak")], "oak elm yew", "oak elm oak elm yew oak"),
        ([("oak", None), ("elm", "oak")], "oak yew", "oak - oak - yew oak"),
    ],
)
def test_class_changes_apply_to_the_model_and_the_download(store, changes, classes, labels):
    table = read_table(b"size,kind\n1.5,elm\n9.5,oak\n2.5,Elm\n8.5,\n5.5,\n0.5,\n")
    settings = prepare(table, "kind", classes=["elm"]).settings
    job_id = store.create_job(
        "ann", "", table_data=serialise_table(table), label_column="kind", settings=settings
    ).id
    store.add_class("ann", job_id, "yew")
    for row, label in [(3, "oak"), (4, "oak"), (4, "yew"), (5, "elm")]:
        store.add_answer("ann", job_id, row, label)
    loaded_job = LoadedJob(
        *load_job_table(store.load_job("ann", job_id), store.load_table_data("ann", job_id))
    )
    for old_name, new_name in changes:
        loaded_job.compute_state(store.load_job("ann", job_id))
        store.rename_class("ann", store.load_job("ann", job_id), old_name, new_name)
    current, labels = (
        store.load_job("ann", job_id),
        [None if label == "-" else label for label in labels.split()],
    )
    assert loaded_job.list_classes(current) == classes.split()
    assert list(map(loaded_job.compute_state(current).get_label, range(6))) == labels
    download = read_table(loaded_job.export_download(current))
    resumed = prepare(download, guess_label(download))
    assert (resumed.labels, list(resumed.classes)) == (labels, classes.split())
    assert download["kind"].to_pylist() == table["kind"].to_pylist()


def create_job(store, data=b"size,kind\n1.5,elm\n9.5,oak\n2.5,elm\n8.5,\n5.5,\n", **choices):
    table = read_table(data)
    label = guess_label(table)
    settings = prepare(table, label, **choices).settings
    return store.create_job(
        "ann", "", table_data=serialise_table(table), label_column=label, settings=settings
    ).id


def open_stored_job(store, job_id):
    job = store.load_job("ann", job_id)
    return job, LoadedJob(*load_job_table(job, store.load_table_data("ann", job_id)))


def get_labels(store, job_id):
    job, loaded_job = open_stored_job(store, job_id)
    return list(map(loaded_job.compute_state(job).get_label, range(len(loaded_job.table))))


def resume_from_download(store, job_id):
    job, loaded_job = open_stored_job(store, job_id)
    return create_job(store, loaded_job.export_download(job))


IRREVERSIBLE_ACTIONS = {
    "remove": lambda store, snapshot: store.rename_class("ann", snapshot, "oak", None),
    "merge": lambda store, snapshot: store.rename_class("ann", snapshot, "oak", "elm"),
    "delete": lambda store, snapshot: store.delete_job("ann", snapshot.id, snapshot),
}


@pytest.mark.parametrize("action", IRREVERSIBLE_ACTIONS)
@pytest.mark.parametrize("other_label", ["oak", "yew"])
@pytest.mark.parametrize("keeps_answer_count", [False, True])
def test_stale_snapshot_cannot_confirm_an_irreversible_action(
    store, action, other_label, keeps_answer_count
):
    job_id = create_job(store)
    store.add_answer("ann", job_id, 3, "elm")
    stale = store.load_job("ann", job_id)
    if keeps_answer_count:
        store.undo_answer("ann", stale)
    store.add_answer("ann", job_id, 4, other_label)
    current = store.load_job("ann", job_id)
    with pytest.raises(StaleJobError, match="Another tab"):
        IRREVERSIBLE_ACTIONS[action](store, stale)
    assert store.load_job("ann", job_id) == current
    IRREVERSIBLE_ACTIONS[action](store, current)


def test_stale_rename_does_not_become_a_merge(store):
    stale = store.load_job("ann", create_job(store))
    store.add_answer("ann", stale.id, 3, "yew")
    with pytest.raises(StaleJobError, match="Another tab"):
        store.rename_class("ann", stale, "oak", "yew")
    store.rename_class("ann", stale, "oak", "ash")
    assert get_labels(store, stale.id) == ["elm", "ash", "elm", "yew", None]


@pytest.mark.usefixtures("two_fold_ensemble")
@pytest.mark.parametrize("seed", range(6))
def test_class_change_affects_only_its_own_labels_through_downloads(store, seed):
    rng, job_id = random.Random(seed), create_job(store)
    expected, names = ["elm", "oak", "elm", None, None], ["elm", "oak", "Oak", "yew", "?"]
    for _ in range(5):
        for row in rng.choices(range(5), k=3):
            expected[row] = rng.choice(names)
            store.add_answer("ann", job_id, row, expected[row])
        old_name, new_name = (
            rng.choice(list(filter(None, expected))),
            rng.choice([None] * 10 + names),
        )
        store.rename_class("ann", store.load_job("ann", job_id), old_name, new_name)
        expected = [new_name if label == old_name else label for label in expected]
        assert get_labels(store, job_id) == expected
        resumed_id = resume_from_download(store, job_id)
        assert get_labels(store, resumed_id) == expected
        job_id = rng.choice([job_id, resumed_id])


def test_undo_after_a_removal_restores_no_corrected_label(store):
    job_id = create_job(store)
    for label in ("oak", "yew", "pine"):
        store.add_answer("ann", job_id, 0, label)
    store.rename_class("ann", store.load_job("ann", job_id), "yew", None)
    assert get_labels(store, job_id)[0] == "pine"
    store.undo_answer("ann", store.load_job("ann", job_id))
    assert get_labels(store, job_id) == [None, "oak", "elm", None, None]


def test_removal_does_not_improve_a_blind_check(store):
    job_id = create_job(store)
    store.add_answer("ann", job_id, 3, "typo", "elm", "one")
    store.add_answer("ann", job_id, 3, "oak")
    store.add_answer("ann", job_id, 4, "oak", "typo", "one")
    for old_name, new_name in [("typo", None), ("oak", "typo")]:
        store.rename_class("ann", store.load_job("ann", job_id), old_name, new_name)
        assert score_checks(store.load_job("ann", job_id).answers)[0].accuracy == (0, 2)


def test_check_stays_active_until_end_check(store):
    job_id = create_job(store)
    store.start_check("ann", job_id)
    first = store.load_job("ann", job_id)
    store.start_check("ann", job_id)
    with pytest.raises(InputError, match="blind check is active"):
        store.rename_class("ann", first, "oak", "elm")
    with pytest.raises(InputError, match="blind check is active"):
        store.set_strategy("ann", job_id, "random")
    assert store.load_job("ann", job_id) == first and first.active_check
    store.end_check("ann", first)
    store.start_check("ann", job_id)
    store.end_check("ann", first)  # this call and the next use a stale snapshot
    store.add_answer("ann", job_id, 3, "oak", "elm", first.active_check, snapshot=first)
    second = store.load_job("ann", job_id)
    assert second.active_check not in (None, first.active_check)
    assert second.answers == (Answer(3, "oak"),)


@pytest.mark.parametrize(
    "change_model",
    [
        lambda store, job: store.add_answer("ann", job.id, 4, "elm"),
        lambda store, job: store.undo_answer("ann", job),
        lambda store, job: store.rename_class("ann", job, "elm", None),
        lambda store, job: store.set_strategy("ann", job.id, "random"),
    ],
)
def test_check_resumes_until_the_model_changes(store, change_model):
    job_id = create_job(store)
    store.start_check("ann", job_id)
    name = store.load_job("ann", job_id).active_check
    store.add_answer("ann", job_id, 3, "yew", "oak", name)
    store.end_check("ann", store.load_job("ann", job_id))
    job, loaded_job = open_stored_job(store, job_id)
    assert "yew" in loaded_job.compute_state(job).rank_classes(loaded_job.prepared.X[:1])
    store.resume_check("ann", job)
    job = store.load_job("ann", job_id)
    assert job.active_check == name
    assert "yew" not in loaded_job.compute_state(job).rank_classes(loaded_job.prepared.X[:1])
    store.end_check("ann", job)
    ended = store.load_job("ann", job_id)
    change_model(store, ended)
    assert store.load_job("ann", job_id).resumable_check is None
    with pytest.raises(StaleJobError, match="new check"):
        store.resume_check("ann", ended)
