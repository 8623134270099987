// Draws a plot's axes, whose ticks come from Python, and the coordinates of a zoomable map.

import { paintPath } from "./draw.js";
import { drawText, measureText } from "./text.js";
import { clamp } from "./transform.js";

/** @import { Surface } from "./draw.js" */
/** @import { Axis } from "./payload" */
/** @import { Font } from "./text.js" */
/** @import { Point, Range } from "./transform.js" */

const TICK_FONT_SCALE = 0.88;
const MAX_MAP_TICKS = 6;
export const TOP_MARGIN = 0.6; // em
export const MAP_TICK_MARGIN = 20; // pixels

/** @param {Font} font */
const getTickFont = (font) => ({ ...font, size: Math.max(TICK_FONT_SCALE * font.size, 11) });

/** @param {Axis} axis */
const getTicks = (axis) => (axis.is_visible && axis.ticks) || [];

/**
 * Return the pixels that `axes` need at the left, top, right and bottom of the plot.
 * @param {Axis[]} axes
 * @param {Font} font
 */
export function computeMargins([xAxis, yAxis], font) {
  const [em, tickFont] = [font.size, getTickFont(font)];
  const tickWidth = Math.max(0, ...getTicks(yAxis).map(([, text]) => measureText(text, tickFont)));
  // Rounded up, so that the plot seldom moves when a drag changes its ticks.
  const left = (tickWidth ? Math.ceil(tickWidth / em) + 0.6 : 0.7) * em;
  const bottom = (getTicks(xAxis).length ? 1.5 : 0.6) * em;
  const [xLabel, yLabel] = [xAxis, yAxis].map((axis) => (axis.is_visible && axis.label ? em : 0));
  return [left + 1.3 * yLabel, TOP_MARGIN * em, 0.8 * em, bottom + 1.25 * xLabel].map(Math.round);
}

/**
 * Keep every n-th of `labels`, for the smallest n at which none overlap.
 * @template {{centre: number, size: number}} Label
 * @param {Label[]} labels
 */
function thinLabels(labels) {
  for (let stride = 1; ; stride++) {
    const kept = labels.filter((_, index) => index % stride === 0);
    const isSeparated = kept.slice(1).every(({ centre, size }, index) => {
      return Math.abs(centre - kept[index].centre) >= (size + kept[index].size) / 2;
    });
    if (isSeparated) return kept;
  }
}

/**
 * @param {Surface} surface
 * @param {Axis[]} axes
 * @param {number} panelWidth
 */
export function drawAxes(surface, [xAxis, yAxis], panelWidth) {
  const { context, colours, font, toPixelX, toPixelY } = surface;
  const [left, top, width, height] = surface.box;
  const [bottom, em] = [top + height, font.size];
  const tickStyle = { font: getTickFont(font), colour: colours.muted };
  const brush = { ...surface, scale: Math.max(1, Math.floor(em / 11)) };
  /** @type {(x0: number, y0: number, x1: number, y1: number) => void} */
  const traceSegment = (...coordinates) => {
    const [x0, y0, x1, y1] = coordinates.map((value) => Math.round(value) + (brush.scale % 2) / 2);
    context.moveTo(x0, y0);
    context.lineTo(x1, y1);
  };

  const yLabels = thinLabels(
    getTicks(yAxis).map(([value, text]) => ({ text, centre: toPixelY(value), size: 1.05 * em })),
  );
  context.beginPath();
  for (const { centre } of yLabels) traceSegment(left, centre, left + width, centre);
  paintPath(brush, { stroke: "rule", opacity: 0.45 });
  for (const { text, centre } of yLabels) {
    drawText(context, text, left - 0.5 * em, centre, { ...tickStyle, anchor: 1 });
  }

  const xLabels = getTicks(xAxis).map(([value, text]) => {
    const textWidth = measureText(text, tickStyle.font);
    const centre = clamp(toPixelX(value), textWidth / 2, panelWidth - textWidth / 2);
    return { text, centre, size: textWidth + 0.5 * em };
  });
  for (const { text, centre } of thinLabels(xLabels)) {
    drawText(context, text, centre, bottom + 0.95 * em, { ...tickStyle, anchor: 0.5 });
  }

  context.beginPath();
  if (xAxis.is_visible) traceSegment(left, bottom, left + width, bottom);
  if (yAxis.is_visible) traceSegment(left, top, left, bottom);
  for (const [value] of getTicks(xAxis)) {
    traceSegment(toPixelX(value), bottom, toPixelX(value), bottom + 0.25 * em);
  }
  for (const { centre } of yLabels) traceSegment(left - 0.25 * em, centre, left, centre);
  paintPath(brush, { stroke: "muted", opacity: 0.6 });

  /** @type {(axis: Axis, length: number, x: number, y: number, angle: number) => void} */
  const drawTitle = ({ label, is_visible }, length, x, y, angle) => {
    if (!is_visible || !label) return;
    const size = em * Math.min(1, (length + em) / measureText(label, font));
    context.save();
    context.translate(x, y);
    context.rotate(angle);
    drawText(context, label, 0, 0, { font: { ...font, size }, colour: colours.ink, anchor: 0.5 });
    context.restore();
  };
  const [leftMargin, , , bottomMargin] = computeMargins([xAxis, yAxis], font);
  drawTitle(xAxis, width, left + width / 2, bottom + bottomMargin - 0.7 * em, 0);
  drawTitle(yAxis, height, left - leftMargin + 0.6 * em, top + height / 2, -Math.PI / 2);
}

/** @param {Point} limits */
function computeRoundTicks([low, high]) {
  const power = 10 ** Math.floor(Math.log10((high - low) / MAX_MAP_TICKS));
  const factor = [1, 2, 5].find((each) => (high - low) / (each * power) <= MAX_MAP_TICKS) ?? 10;
  const [spacing, first] = [factor * power, Math.ceil(low / (factor * power))];
  const length = Math.floor(high / spacing) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * spacing).toPrecision(12)));
}

/**
 * Write coordinates inside the left and bottom edges of a map. They depend on the zoom.
 * @param {Surface} surface
 * @param {Range} range
 */
export function drawMapTicks({ context, colours, font, box, toPixelX, toPixelY }, range) {
  const [left, top, width, height] = box;
  const style = { font: { ...font, size: Math.min(0.85 * font.size, 13) }, colour: colours.muted };
  /** @type {(value: number, x: number, y: number, anchor: number) => void} */
  const drawTick = (value, x, y, anchor) =>
    drawText(context, String(value).replace("-", "−"), x, y, { ...style, anchor });
  /** @type {(offset: number, length: number) => boolean} */
  const isClear = (offset, length) => offset > MAP_TICK_MARGIN && offset < length - MAP_TICK_MARGIN;
  for (const x of computeRoundTicks(range.x)) {
    if (isClear(toPixelX(x) - left, width)) drawTick(x, toPixelX(x), top + height - 8, 0.5);
  }
  for (const y of computeRoundTicks(range.y)) {
    if (isClear(toPixelY(y) - top, height)) drawTick(y, left + 3, toPixelY(y), 0);
  }
}
