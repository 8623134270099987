// Draws the rings that mark points as draggable.

import { drawMarker, paintPath } from "./draw.js";

/** @import { Surface } from "./draw.js" */
/** @import { HandlePoint } from "./panel.js" */
/** @import { Handle } from "./payload" */

const RING_RADIUS = 11;
const MAX_PROMINENT_POINTS = 3;
const MAX_RINGED_POINTS = 12;

/**
 * Whether each point of `handle` has a full ring with arrows, even when it is not active.
 * @param {Handle} handle
 */
export function isProminent(handle) {
  return handle.xy.shape[1] <= MAX_PROMINENT_POINTS;
}

/** @param {number} scale */
export function getRingRadius(scale) {
  return RING_RADIUS * Math.min(Math.max(scale, 0.9), 1.8);
}

/**
 * Draw the translucent discs of one handle's `points`, which go below the markers.
 * @param {Surface} surface
 * @param {Handle} handle
 * @param {HandlePoint[]} points
 */
export function drawHandleDiscs(surface, handle, points) {
  const isDense = handle.xy.shape[1] > MAX_RINGED_POINTS;
  const radius = getRingRadius(surface.scale) * (isDense ? 0.7 : 1);
  for (const { pixel } of points) {
    drawMarker(surface, { fill: "accent", opacity: isDense ? 0.1 : 0.14 }, ...pixel, radius);
    if (!isDense) paintPath(surface, { stroke: "accent", width: 0.8, opacity: 0.45 });
  }
}

/**
 * Draw a ring, with an arrowhead for each direction in which the point can move.
 * @param {Surface} surface
 * @param {HandlePoint} point
 * @param {boolean} isActive whether it is hovered, focused or dragged
 */
export function drawHandleRing(surface, { handle, pixel: [x, y] }, isActive) {
  const { context } = surface;
  const radius = getRingRadius(surface.scale);
  const brush = { ...surface, scale: radius / RING_RADIUS };
  if (isActive) drawMarker(brush, { fill: "accent", opacity: 0.16 }, x, y, radius);
  drawMarker(brush, { stroke: "accent", width: isActive ? 2.4 : 1.5 }, x, y, radius);
  const [movesX, movesY] = [handle.x_key || !handle.y_key, handle.y_key || !handle.x_key];
  context.beginPath();
  for (const sign of [-1, 1]) {
    for (const [dx, dy] of [movesX ? [sign, 0] : [], movesY ? [0, sign] : []]) {
      if (dx === undefined) continue;
      const [base, tip, halfWidth] = [1.25 * radius, 1.62 * radius, 0.3 * radius];
      context.moveTo(x + dx * tip, y + dy * tip);
      context.lineTo(x + dx * base + dy * halfWidth, y + dy * base + dx * halfWidth);
      context.lineTo(x + dx * base - dy * halfWidth, y + dy * base - dx * halfWidth);
    }
  }
  paintPath(brush, { fill: "accent" });
}
