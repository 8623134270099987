// Draws markers, lines and heatmaps on a canvas.

import { createElement } from "./dom.js";
import { isInBox } from "./transform.js";
import { getFrame } from "./unpack.js";

/** @import { HeatmapLayer, LineLayer, Panel, ScatterLayer, Style } from "./payload" */
/** @import { Font } from "./text.js" */
/** @import { Box, Transform } from "./transform.js" */
/**
 * @typedef {object} Brush
 * @property {CanvasRenderingContext2D} context
 * @property {Record<string, string>} colours the theme's, by key
 * @property {number} scale multiplies line widths and marker radii
 * @property {number} [opacity] multiplies each style's
 */
/** @typedef {Brush & Transform & {font: Font}} Surface */

/**
 * Return the vertices of a regular polygon, or of a star if `innerRadius` is smaller.
 * @param {number} vertexCount
 * @param {number} radius
 */
function buildPolygon(vertexCount, radius, rotation = 0, innerRadius = radius) {
  return Array.from({ length: vertexCount }, (_, index) => {
    const angle = (2 * Math.PI * (index + rotation)) / vertexCount;
    const distance = index % 2 ? innerRadius : radius;
    return [distance * Math.sin(angle), -distance * Math.cos(angle)];
  });
}

/** @type {Record<string, number[][] | undefined>} */
const MARKER_POLYGONS = {
  square: buildPolygon(4, 1.25, 0.5),
  diamond: buildPolygon(4, 1.35),
  "triangle-up": buildPolygon(3, 1.45),
  "triangle-down": buildPolygon(3, 1.45, 0.5),
  pentagon: buildPolygon(5, 1.2),
  star: buildPolygon(10, 1.6, 0, 0.75),
};
/** @type {Record<string, number[][] | undefined>} x0, y0, x1, y1 of each segment */
// biome-ignore format: one marker per line
const MARKER_SEGMENTS = {
  line: [[-1.5, 0, 1.5, 0]],
  x: [[-1, -1, 1, 1], [-1, 1, 1, -1]],
  plus: [[-1, 0, 1, 0], [0, -1, 0, 1]],
  target: [[-1.7, 0, -0.6, 0], [1.7, 0, 0.6, 0], [0, -1.7, 0, -0.6], [0, 1.7, 0, 0.6]],
};
const MAGNIFIED_MARKER_SCALE = 0.45;
const SHADE_COUNT = 32;

/**
 * Add a marker to the current path.
 * @param {CanvasRenderingContext2D} context
 * @param {string} shape
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
export function traceMarker(context, shape, x, y, radius) {
  if (shape === "circle" || shape === "target") {
    context.moveTo(x + radius, y);
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
  for (const [x0, y0, x1, y1] of MARKER_SEGMENTS[shape] ?? []) {
    context.moveTo(x + x0 * radius, y + y0 * radius);
    context.lineTo(x + x1 * radius, y + y1 * radius);
  }
  const polygon = MARKER_POLYGONS[shape];
  if (!polygon) return;
  context.moveTo(x + polygon[0][0] * radius, y + polygon[0][1] * radius);
  for (const [dx, dy] of polygon) context.lineTo(x + dx * radius, y + dy * radius);
  context.closePath();
}

/**
 * Fill and stroke the current path.
 * @param {Brush} brush
 * @param {Partial<Style>} style
 */
export function paintPath({ context, colours, scale, opacity = 1 }, style) {
  const { fill, stroke, width = 1 } = style;
  context.globalAlpha = opacity * (style.opacity ?? 1);
  context.lineJoin = "round";
  if (style.halo) {
    context.strokeStyle = colours.paper;
    context.lineWidth = (width + 2.5) * scale;
    context.stroke();
  }
  if (fill) {
    context.fillStyle = colours[fill];
    context.fill();
  }
  if (stroke) {
    context.strokeStyle = colours[stroke];
    context.lineWidth = width * scale;
    if (style.dashed) context.setLineDash([5 * scale, 4 * scale]);
    context.stroke();
    if (style.dashed) context.setLineDash([]);
  }
  context.globalAlpha = 1;
}

/**
 * @param {Brush} brush
 * @param {Partial<Style>} style
 * @param {number} x
 * @param {number} y
 * @param {number} radius in pixels
 */
export function drawMarker(brush, style, x, y, radius) {
  brush.context.beginPath();
  traceMarker(brush.context, style.shape ?? "circle", x, y, radius);
  paintPath(brush, style);
}

/**
 * @param {Surface} surface
 * @param {ScatterLayer} layer
 * @param {number} step
 * @param {{isClipped: boolean, magnifiedBox?: Box}} options Unless `isClipped`, a marker is drawn
 *   whole if its centre is in the box. Markers in `magnifiedBox` shrink, as the inset shows them.
 */
export function drawScatter(surface, layer, step, { isClipped, magnifiedBox }) {
  const { context, box, scale, toPixelX, toPixelY } = surface;
  const { style } = layer;
  const [xy, radii] = [getFrame(layer.xy, step), getFrame(layer.radii, step)];
  const origin = layer.line_origin && getFrame(layer.line_origin, step);
  const shrunkenBrush = { ...surface, scale: MAGNIFIED_MARKER_SCALE * scale };
  // One path cannot show which outlined marker is on top, or where translucent ones overlap.
  const isBatched = !(
    origin ||
    magnifiedBox ||
    layer.is_background ||
    (style.fill && style.stroke)
  );
  context.beginPath();
  for (let index = 0; index < radii.length; index++) {
    const [x, y] = [toPixelX(xy[2 * index]), toPixelY(xy[2 * index + 1])];
    const radius = (radii[index] / 8) * scale;
    if (!radius || !(origin || isInBox(box, x, y, isClipped ? 2 * radius : 1))) continue;
    if (origin) {
      context.beginPath();
      context.moveTo(toPixelX(origin[0]), toPixelY(origin[1]));
      context.lineTo(x, y);
      paintPath(surface, { ...style, width: radii[index] / 8 });
    } else if (isBatched) traceMarker(context, style.shape, x, y, radius);
    else if (magnifiedBox && !style.halo && isInBox(magnifiedBox, x, y)) {
      drawMarker(shrunkenBrush, style, x, y, MAGNIFIED_MARKER_SCALE * radius);
    } else drawMarker(surface, style, x, y, radius);
  }
  if (isBatched) paintPath(surface, style);
}

/**
 * Return the polylines of `layer` at `step`, in pixels: one path, or one per filled polygon.
 * @param {Transform} transform
 * @param {LineLayer} layer
 * @param {number} step
 */
export function getPolylines({ toPixelX, toPixelY }, layer, step) {
  const [xy, offsets] = [layer.xy.data, layer.offsets.data];
  const stepIndex = Math.min(step, offsets.length - 2);
  /** @type {number[][]} */
  const polylines = [[]];
  for (let index = offsets[stepIndex]; index < offsets[stepIndex + 1]; index++) {
    const [x, y] = [toPixelX(xy[2 * index]), toPixelY(xy[2 * index + 1])];
    if (Number.isNaN(x + y)) polylines.push([]);
    else polylines[polylines.length - 1].push(x, y);
  }
  return polylines.filter((vertices) => vertices.length);
}

/**
 * @param {Surface} surface
 * @param {LineLayer} layer
 * @param {number} step
 */
export function drawLines(surface, layer, step, style = layer.style) {
  const { context } = surface;
  context.beginPath();
  for (const vertices of getPolylines(surface, layer, step)) {
    if (style.fill) context.beginPath(); // so that translucent polygons add up where they overlap
    context.moveTo(vertices[0], vertices[1]);
    for (let index = 2; index < vertices.length; index += 2) {
      context.lineTo(vertices[index], vertices[index + 1]);
    }
    if (style.fill) paintPath(surface, style);
  }
  if (!style.fill) paintPath(surface, style);
}

const gridCanvas = createElement("canvas");

/**
 * The grid's corner cells are centred on the corners of `extent`, and its first row is the lowest.
 * @param {Surface} surface
 * @param {HeatmapLayer} heatmap
 * @param {Uint32Array} palette RGBA by code
 * @param {number} step
 * @param {Panel["extent"]} extent
 */
export function drawHeatmapGrid(surface, heatmap, palette, step, [left, right, bottom, top]) {
  const { context, toPixelX, toPixelY } = surface;
  const [codes, size] = [getFrame(heatmap.codes, step), Math.sqrt(heatmap.codes.shape[1])];
  if (gridCanvas.width !== size) gridCanvas.width = gridCanvas.height = size;
  const image = new ImageData(size, size);
  const pixels = new Uint32Array(image.data.buffer);
  for (let index = 0; index < codes.length; index++) pixels[index] = palette[codes[index]];
  gridCanvas.getContext("2d")?.putImageData(image, 0, 0);
  context.save();
  context.globalAlpha = surface.opacity ?? 1;
  context.translate(toPixelX(left), toPixelY(bottom));
  context.scale(toPixelX(right) - toPixelX(left), toPixelY(top) - toPixelY(bottom));
  context.drawImage(gridCanvas, 0.5, 0.5, size - 1, size - 1, 0, 0, 1, 1);
  context.restore();
}

/**
 * Draw a heatmap that has values at points only. Higher scores are larger, and on top.
 * @param {Surface} surface
 * @param {HeatmapLayer} heatmap
 * @param {Uint32Array} palette RGBA by code
 * @param {number} step
 */
export function drawHeatmapPoints(surface, heatmap, palette, step) {
  const { context, scale, toPixelX, toPixelY } = surface;
  const [xy, channels] = [heatmap.points?.data ?? [], new Uint8Array(palette.buffer)];
  /** @type {number[][]} */
  const indicesByShade = Array.from({ length: SHADE_COUNT }, () => []);
  for (const [index, code] of getFrame(heatmap.codes, step).entries()) {
    indicesByShade[Math.floor((code * SHADE_COUNT) / 256)].push(index);
  }
  context.globalAlpha = surface.opacity ?? 1;
  for (const [shade, indices] of indicesByShade.entries()) {
    const code = ((shade + 0.5) * 256) / SHADE_COUNT;
    const radius = scale * (heatmap.is_score ? 3.2 + 3.6 * (shade / SHADE_COUNT) ** 3 : 4);
    context.beginPath();
    for (const index of indices) {
      traceMarker(context, "circle", toPixelX(xy[2 * index]), toPixelY(xy[2 * index + 1]), radius);
    }
    context.fillStyle = `rgb(${channels.subarray(4 * code, 4 * code + 3)})`;
    context.fill();
  }
  context.globalAlpha = 1;
}
