"""Converts a lesson's Markdown and LaTeX to HTML and MathML. Raw HTML in them stays text."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

from dtrust_core import InputError
from dtrust_ui.animation.theme import COLOURS

METRIC_REFERENCE = r"(?:before|after|now)\.\w+"
PLACEHOLDER = re.compile(rf"\{{({METRIC_REFERENCE})\}}")
FORMULA_OR_CODE = re.compile(r"\$\$.*?\$\$|\$[^$\n]*\$|`[^`]*`", re.S)
# A name in braces, or a metric reference with one brace. A set such as {x, y} does not match.
PLACEHOLDER_LIKE = re.compile(
    rf"\{{+\s*[^\W\d][\w.]+(?:[:!][^{{}}]*)?\s*\}}+|\{{{METRIC_REFERENCE}|{METRIC_REFERENCE}\}}"
)
TERM_COMMAND = re.compile(r"\\term\s*\{([^{}]*)\}")
# The LaTeX before a value whose minus sign needs parentheses: an operator, or another factor.
OPERAND_PREFIX = re.compile(
    r"(?:[-+−×·/)\d]|\\cdot|\\times|\\pm|\{\w+\.\w+\}+)(?:\s|\\[,;: ]|\\term\s*\{[^{}]*\}\s*\{)*$"
)
LATEX_TOKEN = re.compile(r"\\(?:left|right)\b\s*\\?.|\\[a-zA-Z]+|\\.|.", re.S)
GROUP_OPENERS = re.compile(r"[{(\[]|\\\{|\\begin|\\left\b.*", re.S)
GROUP_CLOSERS = re.compile(r"[})\]]|\\\}|\\end|\\right\b.*", re.S)
RELATION = re.compile(r"[=<>≤≥≈]|\\(?:[lg]eq?|approx|Rightarrow|implies|iff)")
# A browser would break the line between a formula and its punctuation.
PUNCTUATED_FORMULA = re.compile(r"(<math\b(?:(?!</math>).)*</math>)(</span>)?([,.;:?!)]+)", re.S)
FORMULA_SEPARATORS = {r"\quad", r"\qquad", "\\\\"}
DISPLAY_STYLE = r"\displaystyle "
# The converter has no command for attributes. So a term passes through it as a colour, and a
# placeholder as a number, each of which encodes an index.
TERM_MARKER = re.compile(r'style="color:#01FE([0-9A-F]{2});"')
PLACEHOLDER_MARKER_PREFIX = "97531086"
_converter = LatexToMathML(macros={"term": r"{\color[RGB]{1,254,#1} #2}"}, fancy_error=False)


@dataclass(frozen=True)
class Typesetter:
    """Typesets the text of one screen. Its methods raise InputError for invalid text.

    Attributes:
        layer_colours: A key of `COLOURS` for each layer key that a term can name.
        format_metric: Formats a reference such as "after.accuracy", as an operand or not.
        loads_images: If False, an image becomes a link, so that no other host is contacted.
        is_strict: If False, LaTeX that cannot be converted is shown as typed.
        readout_names: Collects the keys of `Animation.readouts` that the HTML refers to.
    """

    layer_colours: Mapping[str, str]
    format_metric: Callable[[str, bool], str]
    loads_images: bool = True
    is_strict: bool = True
    readout_names: set[str] = field(default_factory=set)

    def format_markdown(self, markdown: str, is_inline: bool = False) -> str:
        """Return HTML for `markdown`: paragraphs, or with `is_inline` the content of one."""
        render = _markdown.renderInline if is_inline else _markdown.render
        html = render(markdown, {"typesetter": self})
        html = PUNCTUATED_FORMULA.sub(r'<span style="white-space:nowrap">\1\3</span>\2', html)
        return PLACEHOLDER.sub(
            lambda match: self._format_placeholder(
                match[1], html[: match.start()].rstrip().endswith(tuple("+−×·"))
            ),
            html,
        )

    def format_equation(self, latex: str) -> str:
        """Return a displayed equation, which can wrap before a relation and at a `\\quad`."""
        self.format_latex(latex)  # so that an error quotes the whole equation
        groups = (
            '<span class="dt-line-break"></span>'
            if parts is None
            else f"<span>{''.join(map(self.format_latex, parts))}</span>"
            for parts in _split_equation(latex)
        )
        return f'<div class="dt-equation">{"".join(groups)}</div>'

    def format_latex(self, latex: str) -> str:
        """Return an inline `math` element for `latex`."""
        keys: list[str] = []
        values: list[str] = []

        def mark_placeholder(match: re.Match[str]) -> str:
            is_base = latex[match.end() :].lstrip("} ").startswith("^")
            is_operand = is_base or bool(OPERAND_PREFIX.search(latex, 0, match.start()))
            values.append(self._format_placeholder(match[1], is_operand))
            return f"{{{PLACEHOLDER_MARKER_PREFIX}{len(values) - 1:03}}}"

        def mark_term(match: re.Match[str]) -> str:
            keys.append(match[1].strip())
            return rf"\term{{{len(keys) - 1}}}"

        source = TERM_COMMAND.sub(mark_term, PLACEHOLDER.sub(mark_placeholder, latex))
        try:
            mathml = _converter.convert_with_local_state(source, displaystyle=False)
        except LatexError as error:
            if not self.is_strict:
                return f"<code>{escape(latex)}</code>"
            cause = str(error).partition(": ")[2].rstrip(".")
            raise InputError(f"invalid LaTeX in '{latex}': {cause}") from None
        mathml = TERM_MARKER.sub(
            lambda match: self.format_term_attributes(keys[int(match[1], 16)]), mathml
        )
        return re.sub(
            rf"{PLACEHOLDER_MARKER_PREFIX}(\d{{3}})", lambda match: values[int(match[1])], mathml
        )

    def format_term_attributes(self, key: str) -> str:
        """Return the attributes of an element that is coloured like layer `key`, and linked."""
        if key not in self.layer_colours:
            raise InputError(format_unknown_name("layer", key, self.layer_colours))
        light, dark = COLOURS[self.layer_colours[key]]
        return f'class="dt-term" data-key="{escape(key)}" style="--light:{light};--dark:{dark}"'

    def _format_placeholder(self, reference: str, is_operand: bool) -> str:
        text = self.format_metric(reference, is_operand)
        state_name, metric_name = reference.split(".")
        if state_name != "now":
            return text
        readout_name = f"({metric_name})" if is_operand else metric_name
        self.readout_names.add(readout_name)
        return f"<span data-readout='{readout_name}' aria-live='off'>{text}</span>"


def _split_equation(latex: str) -> Iterator[list[str] | None]:
    """Yield the parts of each formula in `latex`, and None for a line break, in display style.

    Outside any group, a `\\quad` separates formulas, and a relation starts a part.
    """
    parts, depth = [DISPLAY_STYLE], 0
    for token in LATEX_TOKEN.findall(latex):
        depth += bool(GROUP_OPENERS.fullmatch(token)) - bool(GROUP_CLOSERS.fullmatch(token))
        if depth == 0 and token in FORMULA_SEPARATORS:
            yield parts
            yield from [None] * (token == "\\\\")
            parts = [DISPLAY_STYLE]
        elif depth == 0 and RELATION.fullmatch(token):
            parts.append(f"{DISPLAY_STYLE}{{}}{token}")
        else:
            parts[-1] += token
    yield parts


def remove_terms(markdown: str) -> str:
    """Return `markdown` with each term replaced by its content, for another Markdown renderer."""
    return TERM_COMMAND.sub("", re.sub(r"\[([^\]]*)\]\(#[^)]*\)", r"\1", markdown))


def _reject_metric(reference: str, is_operand: bool) -> str:
    raise InputError(f"a placeholder is valid only within a [[stop]], got {{{reference}}}")


PLAIN_TYPESETTER = Typesetter({}, _reject_metric)  # for text that has no figure


def format_unknown_name(kind: str, name: str, valid_names: Any) -> str:
    """Return the error message for `name`, which is not among the iterable `valid_names`."""
    choices = ", ".join(valid_names)
    return f"unknown {kind} '{name}': " + (f"choose from {choices}" if choices else "there is none")


def find_placeholder_errors(text: str) -> Iterator[str]:
    """Yield a message for each malformed placeholder in `text`, outside formulas and code."""
    prose = FORMULA_OR_CODE.sub(" ", text)
    for candidate in PLACEHOLDER_LIKE.findall(prose):
        if not PLACEHOLDER.fullmatch(candidate):
            yield (
                f"{candidate} is not a valid placeholder: "
                "use {before.NAME}, {after.NAME} or {now.NAME}"
            )


def _render_math(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    token = tokens[index]
    if token.type == "math_inline":
        return env["typesetter"].format_latex(token.content)
    return env["typesetter"].format_equation(token.content)


def _render_link(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """Render the start or end tag of a link. A link to "#KEY" is a term instead."""
    start = next(token for token in tokens[index::-1] if token.type == "link_open")
    if not (href := start.attrs["href"]).startswith("#"):
        return renderer.renderToken(tokens, index, options, env)
    if start is not tokens[index]:
        return "</span>"
    return f"<span {env['typesetter'].format_term_attributes(href[1:])}>"


def _render_image(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    if env["typesetter"].loads_images:
        return RendererHTML.image(renderer, tokens, index, options, env)
    url = escape(tokens[index].attrs["src"])
    return f'<a href="{url}">{escape(tokens[index].content) or url}</a>'


_markdown = MarkdownIt("js-default")  # this preset escapes raw HTML
_markdown.add_render_rule("image", _render_image)
_markdown.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
for _token_type in ("math_inline", "math_inline_double", "math_block"):
    _markdown.add_render_rule(_token_type, _render_math)
for _token_type in ("link_open", "link_close"):
    _markdown.add_render_rule(_token_type, _render_link)
