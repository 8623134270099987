"""The two credentials for labelling jobs: a browser's cookie, and the owner's token."""

import hmac
import logging
import os
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from dtrust_core.labelling.store import JobStore
from dtrust_ui.files import write_atomically
from dtrust_ui.security import is_same_secret

USER_COOKIE = "dtrust_visitor"
TOKEN_PATTERN = re.compile("[0-9a-f]{64}")


def generate_token() -> str:
    """Return 256 random bits as hexadecimal, which matches `TOKEN_PATTERN`."""
    return secrets.token_hex(32)


def parse_user_token(cookies: Mapping[str, str]) -> str | None:
    """Return the token in the user's cookie, or None if it is absent or malformed."""
    token = str(cookies.get(USER_COOKIE, ""))
    return token if TOKEN_PATTERN.fullmatch(token) else None


@dataclass(frozen=True)
class OwnerToken:
    """The credential of the account that runs the server. It opens every job in the store."""

    value: str = field(repr=False)

    @property
    def cookie_name(self) -> str:
        """Unique to the token, because servers on different ports share one cookie jar."""
        return f"dtrust_owner_{self._sign('name')[:8]}"

    @property
    def cookie_value(self) -> str:
        return self._sign("value")

    def matches_cookie(self, cookies: Mapping[str, str]) -> bool:
        return is_same_secret(str(cookies.get(self.cookie_name, "")), self.cookie_value)

    def _sign(self, message: str) -> str:
        return hmac.new(self.value.encode(), message.encode(), "sha256").hexdigest()


@cache
def get_owner_token() -> OwnerToken:
    return load_owner_token(JobStore().path.with_name("owner_token"))


def load_owner_token(path: Path) -> OwnerToken:
    """Read the token at `path`. Replace one that is missing, invalid or open to other accounts."""
    with suppress(OSError):
        stored = path.read_text("ascii", "replace").strip()
        is_private = os.name == "nt" or not path.stat().st_mode & 0o077  # Windows uses ACLs
        if is_private and TOKEN_PATTERN.fullmatch(stored):
            return OwnerToken(stored)
    token = generate_token()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # an existing file would keep its mode
        write_atomically(path, f"{token}\n".encode(), mode=0o600)
    except OSError as error:  # the other pages work without a data directory
        logging.getLogger(__name__).warning(
            "Cannot write %s (%s). The owner's link is valid until the server stops.", path, error
        )
    return OwnerToken(token)
