"""Comparison of secrets, for the server's tokens and a room's credentials."""

import hmac


def is_same_secret(given: str, expected: str) -> bool:
    """Compare in constant time. `given` may be any text from a request, not only ASCII."""
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))
