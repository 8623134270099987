"""The uploaded file of a session."""

from dataclasses import dataclass, field
from uuid import uuid4

from dtrust_ui.shell.session import get_session


@dataclass(eq=False)
class Upload:
    """An uploaded file. It is stored in the session, so that it outlives the uploader widget.

    Attributes:
        name: The file name.
        data: The file's contents.
        id: A unique suffix for the keys of this file's widgets.
        job_id: The labelling job that was created from this file, or that it is the download of.
        job_version: That job's (answers, renames), as far as `data` includes them.
        job_choices: The `PreparedUpload.choices` that are equivalent to that job's settings.
    """

    name: str
    data: bytes = field(repr=False)
    id: str = field(default_factory=lambda: uuid4().hex)
    job_id: str | None = None
    job_version: object = ((), ())
    job_choices: object = None


@dataclass
class UserDataState:
    """The session's open file, which no URL can hold."""

    upload: Upload | None = None


def get_user_data_state() -> UserDataState:
    return get_session().get_state(UserDataState)
