// DOM and canvas utilities.

/**
 * Create an element. Strings among `children` become text nodes, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} [className]
 * @param {...(Node | string)} children
 */
export function createElement(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/**
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @type {WeakMap<Element, string>} */
const markupByNode = new WeakMap();

/**
 * @param {Element} node
 * @param {string} markup HTML in which Python has escaped all user text
 */
export function setMarkup(node, markup) {
  if (markupByNode.get(node) !== markup) node.innerHTML = markup;
  markupByNode.set(node, markup);
}

const NUMBER_FORMAT = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 3,
  roundingMode: "halfEven",
  useGrouping: false,
});

/**
 * Format a tooltip's value as `format_number` in model.py formats all others.
 * @param {number} value
 */
export function formatNumber(value) {
  return Math.abs(value) < 5e-5 ? "0" : NUMBER_FORMAT.format(Math.fround(value)).replace("-", "−");
}

/**
 * Resize and clear `canvas`, and return its context. `width` and `height` are in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function resetCanvas(canvas, width, height, pixelRatio = devicePixelRatio) {
  const [columns, rows] = [width, height].map((size) => Math.max(1, Math.round(size * pixelRatio)));
  if (canvas.width !== columns || canvas.height !== rows) {
    [canvas.width, canvas.height] = [columns, rows];
  }
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(pixelRatio, 0, 0, pixelRatio, 0, 0);
  context.clearRect(0, 0, columns / pixelRatio, rows / pixelRatio);
  return context;
}
