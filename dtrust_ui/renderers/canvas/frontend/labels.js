// Positions and draws text layers: beside their marks, inside the panel, and off
// each other and the curves.

import { drawText, measureText, wrapText } from "./text.js";
import { clamp, isInBox } from "./transform.js";
import { getAtStep, getFrame } from "./unpack.js";

/** @import { Surface } from "./draw.js" */
/** @import { TextLayer } from "./payload" */
/** @import { Font } from "./text.js" */
/** @import { Box } from "./transform.js" */
/** @typedef {{layer: TextLayer, lines: string[], font: Font, box: Box, anchor: number}} Label */

const LINE_HEIGHT = 1.15; // em
const MIN_FONT_SIZE = 10;
const MAX_SHIFT = 5; // em
const NUDGES = [0, -0.35, 0.35, -0.7, 0.7, -1.05, 1.05]; // em
const COVERAGE_COST = 4; // the shift, in em, that is worth it to uncover a curve along a whole label
const REORDER_COST = 3; // em
const DIRECTIONS = { left: [-1, 0], right: [1, 0], above: [0, -1], below: [0, 1], centre: [0, 0] };

/**
 * Return the vertical span of each segment of `curves` between `left` and `right`, and its weight.
 * @param {number[][]} curves polylines in pixels, with x and y interleaved
 * @param {number} left
 * @param {number} right
 */
function findSegmentSpans(curves, left, right) {
  const spans = [];
  for (const vertices of curves) {
    for (let index = 2; index < vertices.length; index += 2) {
      const [x0, x1] = [vertices[index - 2], vertices[index]];
      const [start, end] = [clamp(x0, left, right), clamp(x1, left, right)];
      if (start === end) continue;
      const slope = (vertices[index + 1] - vertices[index - 1]) / (x1 - x0);
      const [y0, y1] = [start, end].map((x) => vertices[index - 1] + slope * (x - x0));
      spans.push({ top: Math.min(y0, y1), bottom: Math.max(y0, y1), width: Math.abs(end - start) });
    }
  }
  return spans;
}

/**
 * Shift `label` vertically, to the cheapest position at which it overlaps none of `obstacles`.
 * The cost grows with the shift, and with the length of `curves` that it covers.
 * @param {Label} label
 * @param {Box[]} obstacles
 * @param {number[][]} curves
 * @param {Box} bounds
 */
function shiftLabel({ box, font, layer }, obstacles, curves, bounds) {
  const [left, top, width, height] = box;
  const column = obstacles.filter((other) => other[0] < left + width && left < other[0] + other[2]);
  const spans = findSegmentSpans(curves, left, left + width);
  /** @param {number} y */
  const computeCost = (y) => {
    const isInside = y > bounds[1] - 0.1 && y + height < bounds[1] + bounds[3] + 0.1;
    const isFree = column.every(
      (other) => y + height < other[1] + 0.1 || y > other[1] + other[3] - 0.1,
    );
    const shift = Math.abs(y - top) / font.size;
    if (!isInside || !isFree || shift > MAX_SHIFT) return Infinity;
    const isOutOfOrder = column.some((other) => y < other[1]); // earlier labels' marks are higher
    const covered = spans.filter((span) => span.bottom > y && span.top < y + height);
    return (
      shift +
      (isOutOfOrder ? REORDER_COST : 0) +
      COVERAGE_COST *
        Math.min(
          covered.reduce((sum, span) => sum + span.width / width, 0),
          1,
        )
    );
  };
  // Upwards first, as ties keep the earlier one. A label above its mark stays above it.
  const nudges = NUDGES.filter((nudge) => nudge * DIRECTIONS[layer.placement][1] >= 0);
  const candidates = [
    ...nudges.map((nudge) => top + nudge * font.size),
    ...column.flatMap((other) => [other[1] - height, other[1] + other[3]]),
  ];
  const costs = candidates.map(computeCost);
  box[1] = candidates[costs.indexOf(Math.min(...costs))];
}

/**
 * @param {Surface} surface
 * @param {TextLayer[]} layers
 * @param {number} step
 * @param {object} options
 * @param {(x: number, y: number, isHorizontal: boolean) => number} options.getRadius of the mark
 *   at a pixel, or 0
 * @param {Box[]} options.obstacles which labels avoid, as they avoid each other
 * @param {number[][]} options.curves which labels avoid if a small shift is enough
 * @param {boolean} options.isZoomed if so, labels of marks outside the box are omitted
 * @param {boolean} options.isPlot if so, labels can use the top margin
 * @returns {Label[]}
 */
export function layOutLabels(
  surface,
  layers,
  step,
  { getRadius, obstacles, curves, isZoomed, isPlot },
) {
  const [left, top, width, height] = surface.box;
  const overhang = isPlot ? 0.5 * surface.font.size : 0;
  /** @type {Box} */
  const bounds = [left + 2, top - overhang, width - 4, height + overhang];
  const labels = layers.flatMap((layer) => {
    const xy = getFrame(layer.xy, step);
    const size = Math.max(layer.size * surface.font.size, MIN_FONT_SIZE);
    const font = { ...surface.font, size, weight: layer.colour === "muted" ? 400 : 600 };
    return (getAtStep(layer.texts, step) ?? []).flatMap((text, index) => {
      const [x, y] = [surface.toPixelX(xy[2 * index]), surface.toPixelY(xy[2 * index + 1])];
      if (!text || Number.isNaN(x + y) || (isZoomed && !isInBox(surface.box, x, y))) return [];
      const lines = wrapText(text, font, bounds[2]);
      const textWidth = Math.max(...lines.map((line) => measureText(line, font)));
      const textHeight = lines.length * LINE_HEIGHT * size;
      let [dx, dy] = DIRECTIONS[layer.placement];
      const radius = getRadius(x, y, dx !== 0);
      const gap = radius + (dx ? 0.35 : 0.15) * size;
      // It changes sides rather than cover a marker, or slide more than half-way across `x`.
      const fits = (/** @type {number} */ side) =>
        isInBox(bounds, x + side * (gap + textWidth / (radius ? 1 : 2)), top + height / 2);
      if (dx && !fits(dx) && fits(-dx)) dx = -dx;
      const anchor = (1 - dx) / 2;
      /** @type {Box} */
      const box = [
        clamp(x + dx * gap - anchor * textWidth, bounds[0], bounds[0] + bounds[2] - textWidth),
        clamp(y + dy * gap - ((1 - dy) / 2) * textHeight, bounds[1], top + height - textHeight),
        textWidth,
        textHeight,
      ];
      return [{ layer, lines, font, box, anchor, y }];
    });
  });
  // From the top down, so that the labels of adjacent curves keep the order of the curves.
  const occupied = [...obstacles];
  for (const label of labels.toSorted((first, second) => first.y - second.y)) {
    const isOnMark = label.layer.placement === "centre";
    if (isOnMark) shiftLabel(label, occupied.slice(obstacles.length), [], bounds);
    else shiftLabel(label, occupied, curves, bounds);
    occupied.push(label.box);
  }
  return labels;
}

/**
 * @param {Surface} surface
 * @param {Label} label
 */
export function drawLabel({ context, colours, opacity = 1 }, { layer, lines, font, box, anchor }) {
  const isInverted = layer.colour === "paper"; // written on a filled mark
  const style = {
    font,
    anchor,
    colour: colours[layer.colour],
    halo: isInverted ? "" : colours.paper,
  };
  context.globalAlpha = opacity;
  for (const [index, line] of lines.entries()) {
    const y = box[1] + (index + 0.5) * LINE_HEIGHT * font.size;
    drawText(context, line, box[0] + anchor * box[2], y, style);
  }
  context.globalAlpha = 1;
}
