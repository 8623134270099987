// Plain text with subscripts ("F_disc", "a_{n+1}") and superscripts ("2^{−n}").

import { createElement } from "./dom.js";

/** @typedef {{text: string, tag?: "sub" | "sup"}} Span */
/** @typedef {{size: number, family: string, weight?: number}} Font */

// Without braces, only a one-letter symbol takes a subscript, so "iris_setosa" has none.
const SCRIPT_PATTERN =
  /([_^])\{([^{}]*)\}|(?<=(?<![\p{L}\p{N}_])(?:\p{L}\u0302?|UN))_([\p{L}\p{N}]{1,4})(?![\p{L}\p{N}_])/gu;
const SCRIPT_SIZE = 0.74;
const SCRIPT_OFFSETS = { sub: 0.22, sup: -0.38 }; // of the baseline, in em
const MAX_CACHED_WIDTHS = 4000;

/** @param {string} text */
function parseSpans(text) {
  /** @type {Span[]} */
  const spans = [];
  let start = 0;
  for (const match of text.matchAll(SCRIPT_PATTERN)) {
    spans.push({ text: text.slice(start, match.index) });
    spans.push({ text: match[2] ?? match[3], tag: match[1] === "^" ? "sup" : "sub" });
    start = match.index + match[0].length;
  }
  return [...spans, { text: text.slice(start) }].filter((span) => span.text);
}

/** @param {string} text */
export function createSymbolNodes(text) {
  return parseSpans(text).map(({ text, tag }) => (tag ? createElement(tag, "", text) : text));
}

/**
 * @param {Font} font
 * @param {Span} span
 */
function formatFont({ size, family, weight = 400 }, { tag }) {
  return `${weight} ${(tag ? SCRIPT_SIZE * size : size).toFixed(1)}px ${family}`;
}

const measuringContext = /** @type {CanvasRenderingContext2D} */ (
  createElement("canvas").getContext("2d")
);
/** @type {Map<string, number>} */
const widthCache = new Map();
document.fonts.addEventListener("loadingdone", () => widthCache.clear());

/**
 * @param {Font} font
 * @param {Span} span
 */
function measureSpan(font, span) {
  if (widthCache.size > MAX_CACHED_WIDTHS) widthCache.clear();
  const key = `${formatFont(font, span)}\n${span.text}`;
  let width = widthCache.get(key);
  if (width === undefined) {
    measuringContext.font = formatFont(font, span);
    width = measuringContext.measureText(span.text).width;
    widthCache.set(key, width);
  }
  return width;
}

/**
 * Return the width of one line, in pixels.
 * @param {string} text
 * @param {Font} font
 */
export function measureText(text, font) {
  return parseSpans(text).reduce((width, span) => width + measureSpan(font, span), 0);
}

/**
 * Split `text` at newlines, and at spaces where a line would exceed `maxWidth`.
 * @param {string} text
 * @param {Font} font
 * @param {number} maxWidth
 */
export function wrapText(text, font, maxWidth) {
  return text.split("\n").flatMap((paragraph) => {
    if (measureText(paragraph, font) <= maxWidth) return [paragraph];
    const [firstWord, ...words] = paragraph.split(" ");
    const lines = [firstWord];
    for (const word of words) {
      if (measureText(`${lines.at(-1)} ${word}`, font) > maxWidth) lines.push(word);
      else lines[lines.length - 1] += ` ${word}`;
    }
    return lines;
  });
}

/**
 * Draw one line, vertically centred on `y`.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {{font: Font, colour: string, halo?: string, anchor?: number}} options `anchor` is the
 *   fraction of the text's width that lies left of `x`, and `halo` the colour of an outline.
 */
export function drawText(context, text, x, y, { font, colour, halo, anchor = 0 }) {
  const spans = parseSpans(text);
  const width = anchor || halo ? measureText(text, font) : 0;
  if (halo) {
    Object.assign(context, { strokeStyle: halo, lineWidth: 0.3 * font.size, lineJoin: "round" });
    context.fillStyle = halo; // also across spaces, where a line would strike through the text
    context.fillRect(x - anchor * width, y - 0.25 * font.size, width, 0.6 * font.size);
  }
  Object.assign(context, { textAlign: "left", textBaseline: "alphabetic", fillStyle: colour });
  /** @type {("strokeText" | "fillText")[]} */
  const methods = halo ? ["strokeText", "fillText"] : ["fillText"];
  for (const method of methods) {
    let left = x - anchor * width;
    for (const span of spans) {
      context.font = formatFont(font, span);
      const offset = 0.33 + (span.tag ? SCRIPT_OFFSETS[span.tag] : 0);
      context[method](span.text, left, y + offset * font.size);
      left += measureSpan(font, span);
    }
  }
}
