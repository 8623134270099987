"""The buttons and shortcuts that answer a row. Their callbacks write to the job store."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from dtrust_core.labelling.job import Answer, Job
from dtrust_core.tables.limits import MAX_CLASSES
from dtrust_core.tables.literals import canonicalise_value, normalise_cell
from dtrust_core.validation import InputError, quote_text, sanitise_text
from dtrust_ui.labelling.job_access import get_labelling_state, save_change
from dtrust_ui.labelling.job_view import DisplayedRow, JobView
from dtrust_ui.shell import session
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import build_change_callback, render_button, run_callback

SHORTCUTS = tuple("1234567890QW")
TOP_CLASS_COUNT = 6  # the number of class buttons if there are more classes than SHORTCUTS


def assign_shortcuts(classes: Sequence[str]) -> dict[str, str]:
    """Return shortcuts by class name. A class whose name is a shortcut is assigned that one."""
    matching = {name: name for name in classes if name in SHORTCUTS}
    other_classes = (name for name in classes if name not in matching)
    unused_shortcuts = (shortcut for shortcut in SHORTCUTS if shortcut not in matching)
    return matching | dict(zip(other_classes, unused_shortcuts, strict=False))


def render_answer_controls(view: JobView) -> None:
    """Render the class buttons, Skip, Undo, Redo and the form that adds a class."""
    job, (mode, row, _), page_state = view.job, view.displayed, get_labelling_state()
    prediction = view.ranked_classes[0] if mode == "check" and row is not None else None
    # Widget keys include the id, so that a late click cannot apply to the next row.
    query_id = page_state.pending_query_id = f"{job.id}-{len(job.answers)}-{row}"
    on_answer = partial(_on_answer, job, query_id, view.displayed, prediction)
    with st.container(key="answers"):
        if row is not None:
            _render_class_buttons(view, query_id, on_answer)
        with st.container(horizontal=True):
            on_skip, on_undo = partial(on_answer, None), partial(_on_undo, job, query_id)
            render_button("Skip", on_skip, f"skip-{query_id}", shortcut="S", disabled=row is None)
            render_button(
                "Undo", on_undo, f"undo-{query_id}", shortcut="Z", disabled=not job.answers
            )
            if undone := page_state.undone_answers.get(_compute_redo_key(job, job.answers)):
                render_button(
                    "Redo",
                    partial(_on_redo, job, query_id, undone),
                    f"redo-{query_id}",
                    shortcut="Y",
                )
            if job.answers:
                last_row, label, *_ = job.answers[-1]
                outcome = f"**{escape_markdown(sanitise_text(label, 20))}**" if label else "skipped"
                st.caption(f"{view.format_row_title(last_row)}: {outcome}", width="content")
    _render_new_class_form(job, view.classes)


def _render_new_class_form(job: Job, classes: Sequence[str]) -> None:
    """Render a form that keeps the focus on submit, so that further typing is not a shortcut."""
    with (
        st.form("class-form", clear_on_submit=True, border=False),
        st.container(horizontal=True, wrap=False),
    ):
        hint = "Name a new class (Esc returns to the keys)"
        st.text_input("New class", key="new-class", placeholder=hint, label_visibility="collapsed")
        st.form_submit_button(
            "Add class", on_click=run_callback, args=(partial(_on_add_class, job, classes),)
        )


def _render_class_buttons(
    view: JobView, query_id: str, on_answer: Callable[[str | None], None]
) -> None:
    classes, has_many_classes = view.classes, len(view.classes) > len(SHORTCUTS)
    top_classes = [] if view.hides_predictions else view.ranked_classes[:TOP_CLASS_COUNT]
    button_classes = top_classes if has_many_classes else classes
    shortcuts = assign_shortcuts(button_classes)
    if not classes:
        st.caption("There are no classes yet. Add the first one below.")
    elif has_many_classes and button_classes:
        st.caption("The likeliest classes; their keys change from row to row.")
    with st.container(key="classes", horizontal=True):
        for index, name in enumerate(button_classes):
            render_button(
                escape_markdown(sanitise_text(name, 36)),
                partial(on_answer, name),
                f"answer-{index}-{query_id}",
                shortcut=shortcuts.get(name),
                wrap=True,
            )
    if has_many_classes:
        key = f"any-class-{query_id}"
        st.selectbox(
            "Any class", classes, None, sanitise_text, key, label_visibility="collapsed",
            placeholder=f"Search all {len(classes)} classes (Esc returns to the keys)",
            on_change=build_change_callback(key, on_answer),
        )  # fmt: skip


def _on_answer(
    job: Job, query_id: str, displayed: DisplayedRow, prediction: str | None, label: str | None
) -> None:
    """Store `label` for the displayed row. None is a skip, or only closes an opened row."""
    mode, row, detail = displayed
    if row is None or not _consume_query(query_id):
        return
    if mode == "opened":
        session.set_query_param("row", None)
    if mode != "opened" or label is not None:
        answer = Answer(row, label, prediction, detail if mode == "check" else None)
        save_change(lambda store, user: store.add_answer(user, job.id, *answer, snapshot=job))


def _on_undo(job: Job, query_id: str) -> None:
    if _consume_query(query_id):
        save_change(lambda store, user: store.undo_answer(user, job))
        undone_answers = get_labelling_state().undone_answers
        undone_answers[_compute_redo_key(job, job.answers[:-1])] = job.answers[-1]


def _on_redo(job: Job, query_id: str, answer: Answer) -> None:
    if _consume_query(query_id):
        save_change(lambda store, user: store.add_answer(user, job.id, *answer, snapshot=job))


def _compute_redo_key(job: Job, answers: tuple[Answer, ...]) -> int:
    """Hash the job's state: an answer can be redone only in the state that its undo produced."""
    return hash((job.id, job.renames, job.active_check, answers))


def _consume_query(query_id: str) -> bool:
    """Return whether `query_id` was pending, and clear it, so that only one callback acts on it."""
    page_state = get_labelling_state()
    pending_id, page_state.pending_query_id = page_state.pending_query_id, ""
    return pending_id == query_id


def _on_add_class(job: Job, classes: Sequence[str]) -> None:
    """Add the typed class. A variant spelling of an existing one must be submitted twice."""
    name, page_state = normalise_cell(session.get_widget_value("new-class")), get_labelling_state()
    if len(classes) >= MAX_CLASSES:
        raise InputError(f"The limit is {MAX_CLASSES} classes.")
    if name in classes:
        raise InputError(f"There is a class {quote_text(name)} already.")
    similar = [other for other in classes if canonicalise_value(other) == canonicalise_value(name)]
    is_confirmed = page_state.unconfirmed_class_name == name
    page_state.unconfirmed_class_name = name if similar else ""
    if similar and not is_confirmed:
        raise InputError(
            f"There is a class {quote_text(similar[0])}. "
            f"If {quote_text(name)} is another, add it again."
        )
    save_change(lambda store, user: store.add_class(user, job.id, name))
