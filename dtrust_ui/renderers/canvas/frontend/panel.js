// One panel on a canvas: a map, a plot, a chart or the strip plot.

import { computeMargins, drawAxes, drawMapTicks, MAP_TICK_MARGIN } from "./axes.js";
import { Colourbar } from "./colourbar.js";
import { createElement, resetCanvas, setText } from "./dom.js";
import {
  drawHeatmapGrid,
  drawHeatmapPoints,
  drawLines,
  drawMarker,
  drawScatter,
  getPolylines,
  paintPath,
} from "./draw.js";
import { drawHandleDiscs, drawHandleRing, getRingRadius, isProminent } from "./handle_marks.js";
import { drawLabel, layOutLabels } from "./labels.js";
import { createSymbolNodes, drawText } from "./text.js";
import { buildTransform, isInBox } from "./transform.js";
import { getAtStep, getFrame } from "./unpack.js";

/** @import { Surface } from "./draw.js" */
/** @import { Label } from "./labels.js" */
/** @import { Handle, LineLayer, Panel, ScatterLayer } from "./payload" */
/** @import { Font } from "./text.js" */
/** @import { Box, Point, Range, Transform } from "./transform.js" */
/** @import { PaintState } from "./view.js" */
/** @typedef {{handle: Handle, pointIndex: number, position: Point, pixel: Point}} HandlePoint */
/** @typedef {{clientX: number, clientY: number, pointerType?: string}} PointerPosition */
/**
 * @typedef {object} PanelLayout
 * @property {number} width of the stage, in pixels
 * @property {number} height
 * @property {number} scale of markers and lines
 * @property {Font} font
 * @property {Record<string, string>} colours
 * @property {boolean} hasMapTicks
 * @property {boolean} [isChart] if so, its axes and its constant lines are cached as an image
 * @property {boolean} isStatic whether nothing can answer a drag, as in a saved file
 */
/**
 * @typedef {object} Emphasis
 * @property {string} [highlightedKey] layers with another key are dimmed
 * @property {Point | null} [linkedPoint] the point of the maps that the hovered marker stands for
 * @property {HandlePoint | null} [hoveredHandle]
 */

const CROSSHAIR_STYLE = { shape: "plus", stroke: "ink", width: 2, halo: true };
const LINK_STYLE = { stroke: "accent", width: 2.5, halo: true };
const POINT_HEATMAP_MARKER_SCALE = 0.7; // so that markers do not hide the points' colours
const INSET_SIZE = 0.29; // of the panel's width; with its margin, within INSET_REACH in Python
const DIMMED_OPACITY = 0.2;
const MIN_TOUCH_RADIUS = 22; // pixels

/** @param {Panel} spec */
function getExtentAspect({ extent: [left, right, bottom, top] }) {
  return Math.abs((right - left) / (top - bottom));
}

/**
 * Return the preferred width / height of the data area.
 * @param {Panel} spec
 */
export function getAspect(spec) {
  return spec.axes ? spec.aspect : getExtentAspect(spec);
}

/**
 * Whether x and y have one scale, so that the aspect must be kept exactly.
 * @param {Panel} spec
 */
export function hasEqualScales(spec) {
  return Math.abs(getAspect(spec) / getExtentAspect(spec) - 1) < 0.01;
}

/** @param {LineLayer} layer */
function isConstant({ offsets }) {
  return offsets.data.length === 2;
}

/** @param {ScatterLayer} layer */
function computeChecksum({ xy, radii, style, key }) {
  /** @type {(data: Float32Array | Uint8Array) => number} */
  const sumEntries = (data) => {
    let sum = 0;
    for (let index = 0; index < data.length; index++) sum += (data[index] || 0) * (index + 1);
    return sum;
  };
  return [style, key, sumEntries(xy.data), sumEntries(radii.data)];
}

export class PanelView {
  canvas = createElement("canvas");
  title = createElement("b");
  badge = createElement("span", "dt-badge");
  /** Says what is out of date during a drag. */
  note = createElement("span", "dt-note");
  head = createElement("div", "dt-head", this.title, this.badge, this.note);
  stage = Object.assign(createElement("div", "dt-stage", this.canvas), { role: "img" });
  colourbar = new Colourbar();
  root = createElement("div", "dt-panel", this.head, this.stage);
  /** Whether it is behind another panel's tab, or a collapsed chart. */
  isHidden = false;
  /** @type {Label[]} */
  labels = [];
  /** The index into the layers. It differs from the animation's step for a pinned run. */
  stepIndex = 0;
  /** @type {Transform | null} */
  insetTransform = null;
  #background = createElement("canvas");
  #backgroundSignature = "";
  #backgroundChecksum = "";
  /** @type {unknown[]} */
  #chartCacheInputs = [];
  #title = "";
  /** @type {WeakMap<PointerPosition, Point>} so that a repaint under a still pointer measures nothing */
  #pixelByEvent = new WeakMap();

  /**
   * @param {Panel} spec
   * @param {PanelLayout} layout
   * @param {PaintState} state
   */
  constructor(spec, layout, state) {
    this.spec = spec;
    this.layout = layout;
    /** @type {PaintState & Emphasis} */
    this.state = state;
    this.transform = this.#buildTransform();
    this.setSpec(spec);
  }

  /** @param {Panel} spec */
  setSpec(spec) {
    if (spec.title !== this.#title) this.title.replaceChildren(...createSymbolNodes(spec.title));
    this.spec = spec;
    this.#title = spec.title;
    this.root.dataset.key = spec.key;
    const backgroundLayers = spec.scatters.filter((layer) => layer.is_background);
    this.#backgroundChecksum = JSON.stringify(backgroundLayers.map(computeChecksum));
    if (!spec.heatmap?.colourbar_label) this.colourbar.root.remove();
    else if (!this.colourbar.root.parentNode) this.root.append(this.colourbar.root);
    this.root.classList.toggle("dt-plot", Boolean(spec.axes));
  }

  get scale() {
    return this.layout.scale * (this.spec.heatmap?.is_on_points ? POINT_HEATMAP_MARKER_SCALE : 1);
  }

  /** @returns {Range} the visible data. Only maps zoom. */
  getRange() {
    const [left, right, bottom, top] = this.spec.extent;
    return (!this.spec.axes && this.state.zoom) || { x: [left, right], y: [bottom, top] };
  }

  /** @returns {Point | null} the position of the next query, if the panel marks one */
  getTarget() {
    const layer = this.spec.scatters.find(({ style }) => style.shape === "target");
    if (!layer || !getFrame(layer.radii, this.stepIndex)[0]) return null;
    const [x, y] = getFrame(layer.xy, this.stepIndex);
    return [x, y];
  }

  /**
   * @param {PointerPosition} event
   * @returns {Point} in the stage's pixels
   */
  getPixel(event) {
    let pixel = this.#pixelByEvent.get(event);
    if (!pixel) {
      const { left, top } = this.stage.getBoundingClientRect();
      pixel = [event.clientX - left, event.clientY - top];
      this.#pixelByEvent.set(event, pixel);
    }
    return pixel;
  }

  /**
   * Return the data coordinates under `event` and the transform there, or null outside the data.
   * @param {PointerPosition} event
   */
  locate(event) {
    const pixel = this.getPixel(event);
    const transforms = [this.insetTransform, this.transform];
    const transform = transforms.find((each) => each && isInBox(each.box, ...pixel));
    return transform ? { point: transform.toData(...pixel), transform } : null;
  }

  /** @returns {HandlePoint[]} the visible points of all handles, as last painted */
  getHandlePoints() {
    const { box, toPixelX, toPixelY } = this.transform;
    return this.spec.handles.flatMap((handle) => {
      const xy = getFrame(handle.xy, this.stepIndex);
      /** @type {HandlePoint[]} */
      const points = Array.from({ length: xy.length / 2 }, (_, pointIndex) => {
        const [x, y] = [xy[2 * pointIndex], xy[2 * pointIndex + 1]];
        return { handle, pointIndex, position: [x, y], pixel: [toPixelX(x), toPixelY(y)] };
      });
      return points.filter(({ pixel }) => isInBox(box, ...pixel, 1));
    });
  }

  /**
   * Return the handle point nearest to `event`, if it is near enough to be grabbed.
   * @param {PointerPosition} event
   */
  findHandlePoint(event) {
    if (this.layout.isStatic) return null;
    const [x, y] = this.getPixel(event);
    const minRadius = event.pointerType === "touch" ? MIN_TOUCH_RADIUS : 0;
    let [nearest, nearestDistance] = [/** @type {HandlePoint | null} */ (null), Infinity];
    for (const point of this.getHandlePoints()) {
      const distance = Math.hypot(point.pixel[0] - x, point.pixel[1] - y);
      const radius = getRingRadius(this.scale) * (isProminent(point.handle) ? 1.7 : 1);
      if (distance > Math.max(radius, minRadius) || distance >= nearestDistance) continue;
      [nearest, nearestDistance] = [point, distance];
    }
    return nearest;
  }

  /** Return the scatter layers that are drawn in the current substep. */
  getVisibleScatters() {
    const { substep } = this.state;
    return this.spec.scatters.filter(
      ({ substeps }) => !substeps.length || substeps.includes(substep),
    );
  }

  /** @param {PaintState & Emphasis} state */
  paint(state) {
    const { spec, layout } = this;
    this.state = state;
    this.stepIndex = this.#getStepIndex(state.step);
    this.transform = this.#buildTransform();
    this.insetTransform = this.#buildInsetTransform();
    Object.assign(this.stage, { range: this.getRange(), transform: this.transform }); // for tests
    const badge = getAtStep(spec.badges, this.stepIndex) ?? "";
    setText(this.badge, badge);
    this.root.classList.toggle("dt-active", Boolean(badge));
    if (spec.heatmap) this.colourbar.paint(spec.heatmap, layout.colours, this.stepIndex);
    if (!this.isHidden) this.draw(resetCanvas(this.canvas, layout.width, layout.height));
    const texts = [spec.title, ...this.labels.map(({ lines }) => lines.join(" "))];
    const description = texts.filter(Boolean).join(". ") || "Figure";
    if (this.stage.ariaLabel !== description) this.stage.ariaLabel = description;
  }

  /**
   * Draw the last painted state, with the stage's top left at the origin of `context`.
   * @param {CanvasRenderingContext2D} context
   */
  draw(context, pixelRatio = devicePixelRatio) {
    const { colours, font, width, height } = this.layout;
    const { spec, transform, insetTransform } = this;
    const surface = { context, colours, font, scale: this.scale, ...transform };
    const hasBackground = this.#updateBackground(surface, pixelRatio);
    const magnifiedBox = insetTransform ? this.#getMagnifiedBox(insetTransform) : undefined;
    if (this.layout.isChart) this.#drawChartCache(surface, pixelRatio);
    else if (spec.axes) drawAxes(surface, spec.axes, width);
    this.#drawLayers(surface, magnifiedBox, () => {
      if (hasBackground) context.drawImage(this.#background, 0, 0, width, height);
    });
    this.#drawAnnotations(surface);
    if (!insetTransform || !magnifiedBox) return;
    const inset = { ...surface, ...insetTransform };
    this.#drawLayers(inset, undefined, () => this.#drawScatters(inset, true));
    this.#drawInsetFrame(inset, magnifiedBox);
  }

  /** @param {number} step */
  #getStepIndex(step) {
    return getAtStep(this.spec.step_indices, step) ?? step;
  }

  #buildTransform() {
    const { spec, layout } = this;
    const [left, top, right, bottom] = spec.axes
      ? computeMargins(spec.axes, layout.font)
      : [0, 0, 0, 0];
    const maxWidth = Math.max(layout.width - left - right, 1);
    const maxHeight = Math.max(layout.height - top - bottom, 1);
    const aspect = hasEqualScales(spec) ? getAspect(spec) : maxWidth / maxHeight;
    const width = Math.min(maxWidth, maxHeight * aspect);
    const height = width / aspect;
    /** @type {Box} */
    const box = [left + (maxWidth - width) / 2, top + (maxHeight - height) / 2, width, height];
    return buildTransform(this.getRange(), box, spec.axes);
  }

  #buildInsetTransform() {
    const { inset, inset_corner } = this.spec;
    const [x, y, halfWidth] = inset ? getFrame(inset, this.stepIndex) : [];
    if (!halfWidth || this.state.zoom || this.state.hidesInset) return null;
    const [left, top, width, height] = this.transform.box;
    const size = Math.round(INSET_SIZE * width);
    return buildTransform(
      { x: [x - halfWidth, x + halfWidth], y: [y - halfWidth, y + halfWidth] },
      [
        left + (inset_corner[0] ? width - size - 4 : MAP_TICK_MARGIN),
        top + (inset_corner[1] ? height - size - MAP_TICK_MARGIN : 4),
        size,
        size,
      ],
    );
  }

  /**
   * @param {Transform} insetTransform
   * @returns {Box} the part of the panel that the inset shows
   */
  #getMagnifiedBox({ box: [left, top, size], toData }) {
    const { toPixelX, toPixelY } = this.transform;
    const [[x0, y0], [x1]] = [toData(left, top), toData(left + size, top)];
    const width = toPixelX(x1) - toPixelX(x0);
    return [toPixelX(x0), toPixelY(y0), width, width];
  }

  /**
   * @param {Surface} surface
   * @param {{key: string}} layer
   * @returns {Surface} dimmed, if another key is highlighted
   */
  #getLayerSurface(surface, { key }) {
    const { highlightedKey } = this.state;
    return highlightedKey && key !== highlightedKey
      ? { ...surface, opacity: DIMMED_OPACITY }
      : surface;
  }

  /**
   * Redraw the cached background if it is out of date, and return whether there is one.
   * @param {Surface} surface
   * @param {number} pixelRatio
   */
  #updateBackground(surface, pixelRatio) {
    const { spec, layout, state } = this;
    // The coordinates of projected data mean nothing.
    const hasTicks = layout.hasMapTicks && !spec.axes && !spec.heatmap?.is_on_points;
    if (!hasTicks && !spec.scatters.some((layer) => layer.is_background)) return false;
    const range = this.getRange();
    const inputs = [range, surface.box, surface.scale, surface.colours.ink, pixelRatio, hasTicks];
    const signature = JSON.stringify([inputs, state.highlightedKey]) + this.#backgroundChecksum;
    if (signature === this.#backgroundSignature) return true;
    this.#backgroundSignature = signature;
    const context = resetCanvas(this.#background, layout.width, layout.height, pixelRatio);
    this.#drawScatters({ ...surface, context }, true);
    if (hasTicks) drawMapTicks({ ...surface, context }, range);
    return true;
  }

  /**
   * Draw a chart's axes, bands and curves, which change with neither the step nor most previews.
   * @param {Surface} surface
   * @param {number} pixelRatio
   */
  #drawChartCache(surface, pixelRatio) {
    const { spec, layout } = this;
    const inputs = [spec.axes, spec.lines, layout, pixelRatio];
    if (inputs.some((input, index) => input !== this.#chartCacheInputs[index])) {
      this.#chartCacheInputs = inputs;
      const context = resetCanvas(this.#background, layout.width, layout.height, pixelRatio);
      if (spec.axes) drawAxes({ ...surface, context }, spec.axes, layout.width);
      context.save();
      this.#clipToBox({ ...surface, context });
      for (const layer of spec.lines.filter(isConstant))
        drawLines({ ...surface, context }, layer, 0);
      context.restore();
    }
    surface.context.drawImage(this.#background, 0, 0, layout.width, layout.height);
  }

  /** @param {Surface} surface */
  #clipToBox({ context, box: [left, top, width, height], scale }) {
    const padding = this.spec.axes ? 1.5 * scale : 0; // for a curve along an edge of a plot
    context.beginPath();
    context.rect(left - padding, top - padding, width + 2 * padding, height + 2 * padding);
    context.clip();
  }

  /**
   * @param {Surface} surface
   * @param {boolean} isBackground
   * @param {Box} [magnifiedBox]
   */
  #drawScatters(surface, isBackground, magnifiedBox) {
    const options = { isClipped: !this.spec.axes, magnifiedBox };
    for (const layer of this.getVisibleScatters()) {
      if (layer.is_background !== isBackground || !(layer.style.fill || layer.style.stroke))
        continue;
      const step = isBackground ? 0 : this.stepIndex;
      drawScatter(this.#getLayerSurface(surface, layer), layer, step, options);
    }
  }

  /**
   * @param {Surface} surface
   * @param {Box | undefined} magnifiedBox
   * @param {() => void} drawBackground
   */
  #drawLayers(surface, magnifiedBox, drawBackground) {
    const { context, box } = surface;
    const { spec, state, stepIndex } = this;
    context.save();
    this.#clipToBox(surface);
    if (!spec.axes) paintPath(surface, { fill: "plain" });
    // An inset has no heatmap: on the panel's scale, its small region would be one flat colour.
    if (spec.heatmap && surface.box === this.transform.box) {
      const drawHeatmap = spec.heatmap.is_on_points ? drawHeatmapPoints : drawHeatmapGrid;
      const layerSurface = this.#getLayerSurface(surface, spec.heatmap);
      drawHeatmap(layerSurface, spec.heatmap, this.colourbar.palette, stepIndex, spec.extent);
    }
    drawBackground();
    for (const layer of spec.lines) {
      if (this.layout.isChart && isConstant(layer)) continue;
      const layerSurface = this.#getLayerSurface(surface, layer);
      if (layer.previous_style && state.showsPrevious) {
        const previousIndex = this.#getStepIndex(Math.max(state.step - 1, 0));
        drawLines(layerSurface, layer, previousIndex, layer.previous_style);
      }
      drawLines(layerSurface, layer, stepIndex);
    }
    if (spec.axes) context.restore(); // markers on a plot's edge are drawn whole
    if (surface.box === this.transform.box && !this.layout.isStatic) {
      const pointsByHandle = Map.groupBy(this.getHandlePoints(), ({ handle }) => handle);
      for (const [handle, points] of pointsByHandle) {
        drawHandleDiscs(this.#getLayerSurface(surface, handle), handle, points);
      }
    }
    this.#drawScatters(surface, false, magnifiedBox);
    this.#drawPointerMarks(surface);
    if (spec.axes) return;
    context.restore();
    context.beginPath();
    context.rect(box[0] + 0.5, box[1] + 0.5, box[2] - 1, box[3] - 1);
    paintPath({ ...surface, scale: 1 }, { stroke: "rule" });
  }

  /**
   * Ring the markers that stand for the hovered point, and draw the keyboard's crosshair.
   * @param {Surface} surface
   */
  #drawPointerMarks(surface) {
    const { linkedPoint, crosshair } = this.state;
    /** @type {(style: object, point: ArrayLike<number>, radius: number) => void} */
    const drawAt = (style, point, radius) =>
      drawMarker(surface, style, surface.toPixelX(point[0]), surface.toPixelY(point[1]), radius);
    if (crosshair && !this.spec.axes) drawAt(CROSSHAIR_STYLE, crosshair, 12);
    if (!linkedPoint) return;
    if (!this.spec.axes) drawAt(LINK_STYLE, linkedPoint, 13 * surface.scale);
    for (const layer of this.getVisibleScatters()) {
      const linked = layer.linked_xy?.data ?? [];
      const [xy, radii] = [
        getFrame(layer.xy, this.stepIndex),
        getFrame(layer.radii, this.stepIndex),
      ];
      for (let index = 0; index < linked.length; index += 2) {
        const isLinked = linked[index] === linkedPoint[0] && linked[index + 1] === linkedPoint[1];
        if (!isLinked || !radii[index / 2]) continue;
        drawAt(LINK_STYLE, xy.subarray(index), (radii[index / 2] / 8 + 4) * surface.scale);
      }
    }
  }

  /**
   * Return the radius of the largest marker that is centred on a pixel, or 0.
   * @param {number} x
   * @param {number} y
   */
  #getMarkerRadius(x, y) {
    const { toPixelX, toPixelY } = this.transform;
    let maxRadius = 0;
    for (const layer of this.getVisibleScatters()) {
      if (layer.line_origin || !(layer.style.fill || layer.style.stroke)) continue;
      const [xy, radii] = [
        getFrame(layer.xy, this.stepIndex),
        getFrame(layer.radii, this.stepIndex),
      ];
      for (let index = 0; index < radii.length; index++) {
        if (radii[index] <= maxRadius || !(Math.abs(toPixelX(xy[2 * index]) - x) < 1)) continue;
        if (Math.abs(toPixelY(xy[2 * index + 1]) - y) < 1) maxRadius = radii[index];
      }
    }
    return (maxRadius / 8) * this.scale;
  }

  /**
   * Draw the handles' rings and the labels.
   * @param {Surface} surface
   */
  #drawAnnotations(surface) {
    const { spec, state } = this;
    const ringRadius = getRingRadius(surface.scale);
    const handlePoints = this.getHandlePoints();
    const { hoveredHandle, activeHandle } = state;
    const active =
      activeHandle ?? (hoveredHandle && { ...hoveredHandle, key: hoveredHandle.handle.key });
    /** @type {Box[]} */
    const obstacles = [];
    for (const point of handlePoints) {
      const { handle, pointIndex, pixel } = point;
      const isActive = active?.key === handle.key && active.pointIndex === pointIndex;
      if (!isActive && !isProminent(handle)) continue;
      const layerSurface = isActive ? surface : this.#getLayerSurface(surface, handle);
      if (!this.layout.isStatic) drawHandleRing(layerSurface, point, isActive);
      if (!this.#getMarkerRadius(...pixel)) {
        drawMarker(layerSurface, { fill: "accent", stroke: "paper" }, ...pixel, 0.45 * ringRadius);
      }
      if (!isProminent(handle)) continue;
      obstacles.push([
        pixel[0] - ringRadius,
        pixel[1] - ringRadius,
        2 * ringRadius,
        2 * ringRadius,
      ]);
    }
    /** @type {(x: number, y: number, isHorizontal: boolean) => number} */
    const getRadius = (x, y, isHorizontal) => {
      const handle = handlePoints.find(
        ({ pixel }) => Math.hypot(pixel[0] - x, pixel[1] - y) < 1,
      )?.handle;
      if (!handle) return this.#getMarkerRadius(x, y);
      const isFixed = isHorizontal ? handle.y_key && !handle.x_key : handle.x_key && !handle.y_key;
      return ringRadius * (isProminent(handle) && !isFixed ? 1.6 : 1);
    };
    const isZoomed = Boolean(!spec.axes && state.zoom);
    this.labels = layOutLabels(surface, spec.texts, this.stepIndex, {
      getRadius,
      obstacles,
      curves: (spec.axes && spec.texts.length ? spec.lines : [])
        .filter(({ style }) => style.stroke)
        .flatMap((layer) => getPolylines(surface, layer, this.stepIndex)),
      isZoomed,
      isPlot: Boolean(spec.axes),
    });
    for (const label of this.labels) drawLabel(this.#getLayerSurface(surface, label.layer), label);
  }

  /**
   * Frame the inset and `magnifiedBox`, and join their nearest corners.
   * @param {Surface} inset
   * @param {Box} magnifiedBox
   */
  #drawInsetFrame(inset, magnifiedBox) {
    const { context, colours, font, box } = inset;
    const [column, row] = this.spec.inset_corner;
    const [left, top, size] = magnifiedBox;
    context.beginPath();
    context.rect(...box);
    context.rect(...magnifiedBox);
    context.moveTo(left + column * size, top + row * size);
    context.lineTo(box[0] + (1 - column) * box[2], box[1] + (1 - row) * box[2]);
    paintPath(inset, { stroke: "muted", width: 1.5 });
    const style = { font: { ...font, size: 0.85 * font.size, weight: 600 }, colour: colours.ink };
    const text = `magnified ${(box[2] / size).toFixed(1)}×`;
    drawText(context, text, box[0] + 4, box[1] + 0.75 * font.size, style);
  }
}
