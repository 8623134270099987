// The legend of the maps.

import { createElement, resetCanvas } from "./dom.js";
import { drawMarker } from "./draw.js";

/** @import { Animation } from "./payload" */

/** @type {Record<string, number | undefined>} in units of the radius */
const MARKER_HALF_WIDTHS = { line: 1.5, circle: 1, square: 1 };

export class Legend {
  root = createElement("div", "dt-legend");
  #signature = "";

  /**
   * @param {Animation["legend"]} entries
   * @param {Record<string, string>} colours
   * @param {number} scale that of the panels, so that the legend also explains markers' sizes
   */
  show(entries, colours, scale) {
    const signature = JSON.stringify([entries, colours.ink, scale]);
    if (signature === this.#signature) return;
    this.#signature = signature;
    const items = entries.map(([label, style]) => {
      const canvas = createElement("canvas");
      const halfWidth = (MARKER_HALF_WIDTHS[style.shape] ?? 1.7) * style.radius + style.width;
      const size = Math.ceil(2 * halfWidth * scale);
      canvas.style.cssText = `width: ${size}px; height: ${size}px`;
      const context = resetCanvas(canvas, size, size, 3);
      drawMarker({ context, colours, scale }, style, size / 2, size / 2, style.radius * scale);
      return createElement("span", "", canvas, label);
    });
    this.root.replaceChildren(...items);
  }
}
