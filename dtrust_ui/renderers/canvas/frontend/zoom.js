// The range that all maps show. Plots do not zoom.

import { clamp } from "./transform.js";

/** @import { Player } from "./player.js" */
/** @import { Point, Range } from "./transform.js" */

const MAX_MAGNIFICATION = 1000;
export const ZOOM_IN_FACTOR = 0.6;

/**
 * @param {Range} range
 * @returns {Point}
 */
export function getCentre({ x, y }) {
  return [(x[0] + x[1]) / 2, (y[0] + y[1]) / 2];
}

export class Zoom {
  /** @type {Range | null} null for the whole extent */
  range = null;
  #player;

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
  }

  /**
   * Show `width` data units around `centre`, within the extent. By default, show all of it.
   * @param {Point} centre
   */
  setWidth(width = Infinity, centre = [0, 0]) {
    const [map] = this.#getMaps();
    if (!map) return;
    const [left, right, bottom, top] = map.spec.extent;
    const fraction = Math.max(width / (right - left), 1 / MAX_MAGNIFICATION);
    /** @type {(middle: number, low: number, high: number) => Point} */
    const getLimits = (middle, low, high) => {
      const size = fraction * (high - low);
      const start = clamp(middle - size / 2, low, high - size);
      return [start, start + size];
    };
    const range = { x: getLimits(centre[0], left, right), y: getLimits(centre[1], bottom, top) };
    this.range = fraction < 0.99 ? range : null;
    this.#player.paint();
  }

  /**
   * Multiply the visible width by `factor`, around the crosshair, the next query or the centre.
   * @param {number} factor
   */
  scale(factor) {
    const map = this.#getMaps().at(-1);
    if (!map) return;
    const range = map.getRange();
    const centre = this.#player.pointer.crosshair ?? map.getTarget() ?? getCentre(range);
    this.setWidth(factor * (range.x[1] - range.x[0]), centre);
  }

  #getMaps() {
    return this.#player.view.panels.filter(({ spec }) => !spec.axes);
  }
}
