// Converts between data coordinates and a panel's pixels.

/** @import { Axis } from "./payload" */
/** @typedef {[number, number]} Point */
/** @typedef {[left: number, top: number, width: number, height: number]} Box */
/** @typedef {{x: Point, y: Point}} Range The lower and upper limit of each coordinate. */
/** @typedef {ReturnType<typeof buildTransform>} Transform */

const MAX_PIXEL = 1e6; // a canvas ignores infinite coordinates, such as log(0)

/** @type {Record<Axis["scale"], ((value: number) => number)[]>} each scale and its inverse */
const SCALES = {
  linear: [(value) => value, (value) => value],
  log: [(value) => Math.log(Math.max(value, 0)), Math.exp],
  sqrt: [(value) => Math.sign(value) * Math.abs(value) ** 0.5, (value) => value * Math.abs(value)],
};

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(Math.min(value, high), low);
}

/**
 * @param {Box} box
 * @param {number} x
 * @param {number} y
 */
export function isInBox([left, top, width, height], x, y, padding = 0) {
  const [dx, dy] = [x - left, y - top];
  return dx >= -padding && dx <= width + padding && dy >= -padding && dy <= height + padding;
}

/**
 * Return the functions from data to pixels and back that map `limits` to `start + [0, length]`.
 * @param {Point} limits
 * @param {number} start
 * @param {number} length
 * @param {Axis["scale"]} scale
 * @returns {((value: number) => number)[]}
 */
function buildAxisTransform(limits, start, length, scale = "linear") {
  const [forward, inverse] = SCALES[scale];
  const [low, high] = limits.map(forward);
  const slope = length / (high - low);
  return [
    (value) => clamp(start + (forward(value) - low) * slope, -MAX_PIXEL, MAX_PIXEL),
    (pixel) => inverse(low + (pixel - start) / slope),
  ];
}

/**
 * @param {Range} range
 * @param {Box} box
 * @param {Axis[] | null} [axes]
 */
export function buildTransform(range, box, axes) {
  const [left, top, width, height] = box;
  const [toPixelX, toDataX] = buildAxisTransform(range.x, left, width, axes?.[0].scale);
  const [toPixelY, toDataY] = buildAxisTransform(range.y, top + height, -height, axes?.[1].scale);
  /** @type {(pixelX: number, pixelY: number) => Point} */
  const toData = (pixelX, pixelY) => [toDataX(pixelX), toDataY(pixelY)];
  return { box, toPixelX, toPixelY, toData };
}
