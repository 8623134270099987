// Finds what is under the pointer, and describes it in a tooltip.

import { formatHeatmapCode } from "./colourbar.js";
import { createElement, formatNumber } from "./dom.js";
import { getPolylines } from "./draw.js";
import { createSymbolNodes } from "./text.js";
import { clamp, isInBox } from "./transform.js";
import { getFrame } from "./unpack.js";

/** @import { PanelView, PointerPosition } from "./panel.js" */
/** @import { HeatmapLayer, Panel, ScatterLayer } from "./payload" */
/** @import { Point, Transform } from "./transform.js" */
/** @typedef {{layer: ScatterLayer, index: number, position: Point}} Marker */

const LINE_TOLERANCE = 5; // pixels, at scale 1

/**
 * Return the marker of `layers` nearest to `pixel`, if one is within `tolerance` pixels.
 * @param {ScatterLayer[]} layers
 * @param {Transform} transform
 * @param {number} step
 * @param {Point} pixel
 * @param {number} tolerance
 */
export function findMarker(layers, { toPixelX, toPixelY }, step, [x, y], tolerance) {
  let [nearest, nearestDistance] = [/** @type {Marker | null} */ (null), tolerance];
  for (const layer of layers) {
    const xy = getFrame(layer.xy, step);
    for (const [index, radius] of getFrame(layer.radii, step).entries()) {
      const distance = Math.hypot(toPixelX(xy[2 * index]) - x, toPixelY(xy[2 * index + 1]) - y);
      if (!radius || !(distance <= nearestDistance)) continue;
      nearest = { layer, index, position: [xy[2 * index], xy[2 * index + 1]] };
      nearestDistance = distance;
    }
  }
  return nearest;
}

/**
 * Return the distance from `pixel` to a polyline, and whether it is inside it as a polygon.
 * @param {number[]} vertices x and y, interleaved
 * @param {Point} pixel
 */
function testPolyline(vertices, [x, y]) {
  let [distance, isInside] = [Infinity, false];
  for (let index = 0; index < vertices.length; index += 2) {
    const next = (index + 2) % vertices.length;
    const [x0, y0] = [vertices[index] - x, vertices[index + 1] - y];
    const [dx, dy] = [vertices[next] - x - x0, vertices[next + 1] - y - y0];
    if (y0 > 0 !== y0 + dy > 0 && x0 - (y0 * dx) / dy > 0) isInside = !isInside;
    const fraction = clamp(-(x0 * dx + y0 * dy) / (dx * dx + dy * dy || 1), 0, 1);
    if (next) distance = Math.min(distance, Math.hypot(x0 + fraction * dx, y0 + fraction * dy));
  }
  return { distance, isInside };
}

/**
 * Return the key of the topmost keyed label, marker, line or polygon at `pixel`, or "".
 * @param {PanelView} panel
 * @param {Point} pixel
 */
export function findLayerKey(panel, pixel) {
  const { transform, stepIndex, scale } = panel;
  const label = panel.labels.findLast(({ layer, box }) => layer.key && isInBox(box, ...pixel));
  if (label) return label.layer.key;
  const scatters = panel.getVisibleScatters().filter(({ key }) => key);
  const marker = findMarker(scatters, transform, stepIndex, pixel, 8 * scale);
  if (marker || !isInBox(transform.box, ...pixel)) return marker?.layer.key ?? "";
  const hits = panel.spec.lines
    .filter(({ key }) => key)
    .flatMap((layer) =>
      getPolylines(transform, layer, stepIndex).map((each) => ({
        layer,
        ...testPolyline(each, pixel),
      })),
    );
  const hit =
    hits.findLast(
      ({ layer, distance }) => layer.style.stroke && distance < LINE_TOLERANCE * scale,
    ) ?? hits.findLast(({ layer, isInside }) => layer.style.fill && isInside);
  return hit?.layer.key ?? "";
}

/**
 * @param {Marker} marker
 * @param {number} step
 */
export function formatMarker({ layer, index }, step) {
  const values = Object.entries(layer.tooltip_values).map(
    ([label, array]) => `${label} = ${formatNumber(getFrame(array, step)[index])}`,
  );
  return [layer.tooltip, ...values];
}

/**
 * Format the exact value of `heatmap` at a data point. The grid would give a neighbour's.
 * @param {HeatmapLayer | null} heatmap
 * @param {Point} point
 * @param {number} step
 */
export function formatPointValue(heatmap, [x, y], step) {
  if (!heatmap?.point_values || !heatmap.points) return [];
  const offset = heatmap.points.data.findIndex(
    (value, index, xy) => index % 2 === 0 && value === x && xy[index + 1] === y,
  );
  if (offset < 0) return [];
  const { name, class_names } = heatmap;
  const value = getFrame(heatmap.point_values, step)[offset / 2];
  return [
    class_names.length ? `${name}: ${class_names[value]}` : `${name} = ${formatNumber(value)}`,
  ];
}

/**
 * @param {Panel} spec
 * @param {Point} point
 * @param {number} step
 */
export function formatGridValue({ heatmap, extent: [left, right, bottom, top] }, [x, y], step) {
  if (!heatmap || heatmap.is_on_points) return [];
  const size = Math.sqrt(heatmap.codes.shape[1]);
  const [column, row] = [(x - left) / (right - left), (y - bottom) / (top - bottom)].map(
    (fraction) => clamp(Math.round(fraction * (size - 1)), 0, size - 1),
  );
  const value = formatHeatmapCode(
    heatmap,
    getFrame(heatmap.codes, step)[row * size + column],
    step,
  );
  return [`${heatmap.name}${heatmap.class_names.length ? ":" : " ≈"} ${value}`];
}

export class Tooltip {
  root = Object.assign(createElement("div", "dt-tip"), { hidden: true, role: "tooltip" });

  /**
   * Show `lines` beside the pointer, or above a finger. It is positioned without measuring it.
   * @param {string[]} lines
   * @param {PointerPosition} event
   */
  show(lines, { clientX, clientY, pointerType }) {
    this.root.hidden = !lines.length;
    this.root.replaceChildren(
      ...lines.map((line) => createElement("div", "", ...createSymbolNodes(line))),
    );
    const x = `min(${clientX + 14}px, 100vw - 100% - 8px)`;
    const y =
      pointerType === "touch"
        ? `max(${clientY - 30}px - 100%, 0px)`
        : `min(${clientY + 14}px, 100vh - 100%)`;
    this.root.style.translate = `${x} ${y}`;
  }
}
