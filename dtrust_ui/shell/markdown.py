"""Text for a page: Markdown escaping, and messages without their command-line flags."""

import re

# A quotation is matched first, so that the user's text in it is never taken for a flag.
QUOTATION_OR_FLAGS = re.compile(r"(“[^”]*”)| \(--[a-z][^()]*\)")
# Autolinks, emoji codes and arrows ignore backslashes, but match only within one text node.
# This splits a node, and adds no character to the text that a user copies.
EMPTY_ELEMENT = ":small[]"


def remove_command_flags(message: str) -> str:
    """Return a loader's `message` without its hints for the command line, such as " (--sheet)"."""
    return QUOTATION_OR_FLAGS.sub(r"\1", message)


def capitalise_message(message: str) -> str:
    """Return `message` with a capital first letter. Unlike `str.capitalize`, keep the rest."""
    return message[:1].upper() + message[1:]


def escape_markdown(text: str) -> str:
    """Return Markdown that renders `text` literally."""
    parts = re.split(r"(?<=[:@])(?=\S)|(?<=\D\.)(?=\S)|(?<=[-<>~])(?=[-=>])", text)
    return EMPTY_ELEMENT.join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", part) for part in parts)
