"""The session's data sets, which every Data menu offers as "Your data"."""

from dataclasses import dataclass, field

from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.shell.session import get_session


@dataclass
class UserDatasets:
    """The data sets that the Your data page has built.

    Attributes:
        by_source: The data set of each source (file or drawing), most recently viewed first.
        token_by_page: For each page name, the token of the data set that was active when that
            page's settings were last written.
    """

    by_source: dict[str, UserDataset | None] = field(default_factory=dict)
    token_by_page: dict[str, str] = field(default_factory=dict)

    @property
    def active(self) -> UserDataset | None:
        """The data set of the most recently viewed source that has one."""
        return next(filter(None, self.by_source.values()), None)

    def activate(self, source: str, dataset: UserDataset | None) -> None:
        """Store `dataset` for `source`, and make that the most recently viewed source."""
        self.by_source = {source: dataset} | self.by_source | {source: dataset}


def get_user_datasets() -> UserDatasets:
    return get_session().get_state(UserDatasets)
