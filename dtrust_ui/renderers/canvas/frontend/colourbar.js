// A heatmap's colourbar. Values increase from left to right, whichever way the colours run.

import { createElement, formatNumber, resetCanvas, setText } from "./dom.js";
import { createSymbolNodes } from "./text.js";
import { getFrame } from "./unpack.js";

/** @import { HeatmapLayer } from "./payload" */

/**
 * Return the value or the class name that `code` stands for.
 * @param {HeatmapLayer} heatmap
 * @param {number} code from 0 to 255
 * @param {number} step
 */
export function formatHeatmapCode({ levels, class_names }, code, step) {
  if (class_names.length) return class_names[Math.floor((code * class_names.length) / 256)];
  const values = getFrame(levels, step);
  const index = (code / 255) * (values.length - 1);
  const [below, above] = [values[Math.floor(index)], values[Math.ceil(index)]];
  return formatNumber(below + (above - below) * (index % 1));
}

export class Colourbar {
  gradient = createElement("canvas");
  ticks = [0, 1, 2].map(() => createElement("span"));
  label = createElement("div", "dt-key-text");
  root = createElement(
    "div",
    "dt-key",
    this.gradient,
    createElement("div", "dt-ticks", ...this.ticks),
    this.label,
  );
  /** RGBA by code. It is read back from the gradient, so that the heatmap cannot differ from it. */
  palette = new Uint32Array(256);
  isReversed = false;
  #signature = "";

  constructor() {
    this.gradient.getContext("2d", { willReadFrequently: true });
  }

  /**
   * @param {HeatmapLayer} heatmap
   * @param {Record<string, string>} colours
   * @param {number} step
   */
  paint(heatmap, colours, step) {
    const names = heatmap.class_names;
    const stops = heatmap.colours.map((key) => colours[key]);
    const signature = String([heatmap.colourbar_label, stops, names.length]);
    if (signature !== this.#signature) {
      this.#signature = signature;
      this.label.replaceChildren(...createSymbolNodes(heatmap.colourbar_label));
      this.#paintGradient(stops, names.length > 0);
    }
    const levels = getFrame(heatmap.levels, step);
    this.isReversed = levels[0] > levels[levels.length - 1];
    this.gradient.classList.toggle("dt-reversed", this.isReversed);
    const codes = this.isReversed ? [255, 127.5, 0] : [0, 127.5, 255];
    const texts = names.length
      ? [names[0], names.length === 3 ? names[1] : "", names[names.length - 1]]
      : codes.map((code) => formatHeatmapCode(heatmap, code, step));
    for (const [index, text] of texts.entries()) setText(this.ticks[index], text);
  }

  /**
   * @param {string[]} stops
   * @param {boolean} isDiscrete
   */
  #paintGradient(stops, isDiscrete) {
    const context = resetCanvas(this.gradient, 256, 1, 1);
    const gradient = context.createLinearGradient(0, 0, 256, 0);
    for (const [index, colour] of stops.entries()) {
      gradient.addColorStop(index / (isDiscrete ? stops.length : stops.length - 1), colour);
      if (isDiscrete) gradient.addColorStop((index + 1) / stops.length, colour);
    }
    context.fillStyle = gradient;
    context.fillRect(0, 0, 256, 1);
    this.palette = new Uint32Array(context.getImageData(0, 0, 256, 1).data.buffer);
  }
}
