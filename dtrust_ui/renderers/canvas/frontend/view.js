// Everything that the player draws, with its layout, its theme and the effects of hovering.

import { createElement, formatNumber, setText } from "./dom.js";
import { layOutFigure } from "./figure_layout.js";
import {
  findLayerKey,
  findMarker,
  formatGridValue,
  formatMarker,
  formatPointValue,
  Tooltip,
} from "./hover.js";
import { Legend } from "./legend.js";
import { getAspect, PanelView } from "./panel.js";
import { PanelTabs } from "./panel_tabs.js";
import { ThumbnailRows } from "./thumbnails.js";
import { clamp } from "./transform.js";

/** @import { Emphasis, PanelLayout } from "./panel.js" */
/** @import { Animation, Panel, ScatterLayer } from "./payload" */
/** @import { Point, Range } from "./transform.js" */
/**
 * @typedef {object} PaintState
 * @property {Animation | null} preview drawn instead of the animation, during a drag
 * @property {number} step
 * @property {ScatterLayer["substeps"][number]} substep
 * @property {boolean} showsPrevious whether lines are also drawn as at the previous step
 * @property {Range | null} zoom of the maps
 * @property {Point | null} crosshair
 * @property {{key: string, pointIndex: number} | null} activeHandle dragged or focused
 * @property {boolean} [hidesInset]
 */
/**
 * @typedef {object} ViewOptions
 * @property {boolean} [is_figure] fill the parent with the panels and charts alone
 * @property {boolean} [has_scrubber] in a figure
 * @property {number | null} [front] if defined, selects a panel's tab; null selects the active one
 */

const COLLAPSED_SIZE = { width: 400, height: 130 }; // at which a PNG includes a collapsed chart
const CURSOR_KEY = "cursor"; // as in animation/charts.py

/** @param {Panel} spec */
function getLayers({ heatmap, lines, scatters, texts, handles }) {
  return [...(heatmap ? [heatmap] : []), ...lines, ...scatters, ...texts, ...handles];
}

/**
 * Return the chart to draw during a drag, and a note on what in it is out of date.
 * @param {Panel} chart of the last run
 * @param {Panel | undefined} preview absent if it needs a whole run; without curves if they do
 * @returns {[Panel, string]}
 */
function mergeChartPreview(chart, preview) {
  if (!preview) return [chart, "last run"];
  if (!getLayers(preview).every(({ key }) => key === CURSOR_KEY)) return [preview, ""];
  const scatters = [...chart.scatters.filter(({ key }) => key !== CURSOR_KEY), ...preview.scatters];
  return [{ ...chart, scatters, texts: preview.texts }, "curves: last run"];
}

export class AnimationView {
  /** @type {PanelView[]} */
  panels = [];
  /** @type {PanelView[]} the strip plot, if any, and the charts */
  charts = [];
  /** @type {Record<string, string>} */
  colours = {};
  /** @type {Animation | null} */
  #animation = null;
  /** @type {ViewOptions} */
  #options = {};
  /** @type {PaintState} */
  #state = {
    preview: null,
    step: 0,
    substep: "ask",
    showsPrevious: false,
    zoom: null,
    crosshair: null,
    activeHandle: null,
  };
  /** @type {Emphasis} */
  #emphasis = {};
  /** @type {PointerEvent | null} */
  #hoverEvent = null;
  #hoveredKey = "";
  #highlightedKey = "";
  #sizeSignature = "";
  #tabs = new PanelTabs(() => this.paint());
  #legend = new Legend();
  #tooltip = new Tooltip();
  #thumbnails;
  #getPointValues;
  #onPaint;

  /**
   * @param {HTMLElement} root the player's, to which the caller appends `elements`
   * @param {object} callbacks
   * @param {(step: number) => void} callbacks.onStep
   * @param {() => void} callbacks.onPaint also called when the view repaints by itself
   * @param {() => Animation | null | undefined} callbacks.getPointValues returns the current step
   *   with its heatmaps' `point_values`, once it is fetched. Then call `updateHover`.
   */
  constructor(root, { onStep, onPaint, getPointValues }) {
    this.root = root;
    this.#thumbnails = new ThumbnailRows(onStep);
    this.#getPointValues = getPointValues;
    this.#onPaint = onPaint;
    this.elements = {
      tabs: this.#tabs.root,
      panels: createElement("div", "dt-panels"),
      thumbnails: this.#thumbnails.root,
      legend: this.#legend.root,
      strip: createElement("div", "dt-strip"),
      charts: createElement("div", "dt-charts"),
      tooltip: this.#tooltip.root,
    };
    const observer = new ResizeObserver(() => {
      // In the next frame, because the layout can resize what is observed.
      requestAnimationFrame(() => this.#measureSizes() === this.#sizeSignature || this.#refresh());
    });
    for (const box of [root, this.elements.panels, this.elements.charts]) observer.observe(box);
    // The style sheet gives the text colour a transition, so a change of theme fires this event.
    root.addEventListener("transitionend", ({ target }) => target === root && this.#refresh());
    document.fonts.addEventListener("loadingdone", () => this.#refresh());
    root.addEventListener("dt-highlight", (event) => {
      this.#highlightedKey = /** @type {CustomEvent<{key: string}>} */ (event).detail.key;
      this.paint();
    });
    root.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "touch") this.#setHoverEvent(event.buttons ? null : event);
    });
    // A finger leaves as soon as it has tapped, so its tooltip stays until the next tap or scroll.
    root.addEventListener(
      "pointerleave",
      ({ pointerType }) => pointerType === "touch" || this.#setHoverEvent(null),
    );
    addEventListener("pointerdown", (event) => this.#setHoverEvent(event), true);
    addEventListener("scroll", () => this.#setHoverEvent(null), true);
  }

  /** Whether the pointer is over a panel or a chart. */
  get isHovered() {
    return this.#hoverEvent !== null;
  }

  /**
   * Lay out `animation`. This measures the page, so call `paint` alone for each step or preview.
   * @param {Animation} animation
   * @param {ViewOptions} options
   */
  show(animation, options) {
    // Other panels move what a finger has tapped, so its tooltip would describe another point.
    if (animation.panels.length !== this.#animation?.panels.length) this.#setHoverEvent(null);
    [this.#animation, this.#options] = [animation, options];
    if (options.front !== undefined) this.#tabs.selectedIndex = options.front;
    if (!this.root.isConnected) return;
    const { root, elements } = this;
    const { color, fontSize, fontFamily } = getComputedStyle(root);
    const isDark = Number(color.match(/[\d.]+/g)?.[1]) > 128;
    if (this.colours.ink !== animation.colours.ink[Number(isDark)]) {
      const entries = Object.entries(animation.colours);
      this.colours = Object.fromEntries(entries.map(([key, pair]) => [key, pair[Number(isDark)]]));
      for (const [key, colour] of Object.entries(this.colours))
        root.style.setProperty(`--${key}`, colour);
    }

    const isFigure = Boolean(options.is_figure);
    const isFitted =
      isFigure ||
      animation.panels.some((spec) => spec.axes || Math.abs(getAspect(spec) - 1) > 0.01);
    const font = { size: Number.parseFloat(fontSize), family: fontFamily };
    const layout = {
      width: 1,
      height: 1,
      scale: 1,
      font,
      colours: this.colours,
      hasMapTicks: !isFitted,
      isStatic: root.matches(".dt-static *"),
    };
    const stripCount = animation.strip_plot ? 1 : 0;
    this.#updateViews(this.panels, animation.panels, layout, () => elements.panels);
    this.#updateViews(this.charts, this.#getChartSpecs(animation), layout, (index) =>
      isFigure ? elements.panels : index < stripCount ? elements.strip : elements.charts,
    );
    this.#tabs.show(animation.panels.map(({ title }) => title));
    root.classList.toggle("dt-figure", isFigure);
    root.classList.toggle("dt-has-scrubber", Boolean(options.has_scrubber));
    root.classList.toggle("dt-fitted", isFitted);
    Object.assign(root.dataset, {
      panels: isFitted ? 1 : animation.panels.length,
      charts: animation.charts.length,
      shelves: animation.thumbnail_rows.length,
      layout: isFigure ? "figure" : this.#chooseLayout(!isFitted && animation.panels.length > 1),
    });

    const fittedViews = isFitted ? [...this.panels, ...(isFigure ? this.charts : [])] : [];
    if (fittedViews.length) this.#fitViews(fittedViews, font.family);
    const measureStages = () => {
      for (const view of [...this.panels, ...this.charts]) {
        const [width, height] = [view.stage.clientWidth, view.stage.clientHeight];
        view.layout = { ...view.layout, width, height };
        if (this.charts.includes(view)) view.isHidden = !width;
        if (!width) Object.assign(view.layout, COLLAPSED_SIZE);
        if (fittedViews.includes(view)) continue;
        const isChart = this.charts.includes(view);
        view.layout.scale = isChart ? clamp(font.size / 16, 0.85, 1.4) : clamp(width / 440, 0.6, 2);
        view.layout.font = { ...font, size: isChart ? 0.9 * font.size : clamp(width / 30, 12, 26) };
      }
    };
    measureStages();
    this.#legend.show(isFigure ? [] : animation.legend, this.colours, this.panels[0]?.scale ?? 1);
    measureStages(); // the legend's height can change the charts'
    this.#sizeSignature = this.#measureSizes();
  }

  /** @param {PaintState} state */
  paint(state = this.#state) {
    this.#state = state;
    const animation = this.#animation;
    if (!animation || !this.#sizeSignature) return;
    const { preview, step } = state;
    for (const [index, panel] of this.panels.entries()) {
      const spec = preview?.panels[index] ?? animation.panels[index];
      if (spec !== panel.spec) panel.setSpec(spec);
    }
    this.#tabs.paint(this.panels, step, this.root.dataset.layout === "single");
    const hasKey = this.panels.some(({ spec }) =>
      getLayers(spec).some(({ key }) => key === this.#highlightedKey),
    );
    const highlightedKey = hasKey ? this.#highlightedKey : "";
    for (const panel of this.panels) panel.paint({ ...state, ...this.#emphasis, highlightedKey });

    const previewCharts = preview && [
      ...(animation.strip_plot ? [preview.strip_plot ?? undefined] : []),
      ...preview.charts,
    ];
    for (const [index, chart] of this.#getChartSpecs(animation).entries()) {
      const [spec, note] = previewCharts
        ? mergeChartPreview(chart, previewCharts[index])
        : [chart, ""];
      const view = this.charts[index];
      if (!view || view.layout.width <= 1) continue; // 1 if the style sheet hides it
      if (spec !== view.spec) view.setSpec(spec);
      view.paint({ ...state, ...this.#emphasis });
      setText(view.note, note);
    }
    this.#thumbnails.paint(preview ?? animation, step);
    this.#onPaint();
    if (this.#hoverEvent) this.updateHover();
  }

  /** Update the tooltip and the emphasis for what is now under the pointer. */
  updateHover() {
    const event = this.#hoverEvent;
    const view = event && this.#findView(event);
    const { lines = [], key = "", ...emphasis } = view ? this.#inspect(view, event) : {};
    this.#tooltip.show(lines, event ?? { clientX: 0, clientY: 0 });
    view?.stage.classList.toggle("dt-grab", Boolean(emphasis.hoveredHandle));
    /** @param {Emphasis} emphasis */
    const getSignature = ({ linkedPoint, hoveredHandle }) =>
      String([linkedPoint, hoveredHandle?.handle.key, hoveredHandle?.pointIndex]);
    const hasChanged = getSignature(emphasis) !== getSignature(this.#emphasis);
    this.#emphasis = emphasis;
    if (hasChanged) this.paint();
    if (key === this.#hoveredKey) return;
    this.#hoveredKey = key;
    this.root.dispatchEvent(new CustomEvent("dt-hover", { bubbles: true, detail: { key } }));
  }

  #refresh() {
    if (!this.#animation || !this.root.isConnected) return;
    this.show(this.#animation, { ...this.#options, front: undefined });
    this.paint();
  }

  #measureSizes() {
    const { panels, charts } = this.elements;
    const stages = [...this.panels, ...this.charts].map(({ stage }) => stage);
    const sizes = [panels, charts, ...stages].map((box) => [box.clientWidth, box.clientHeight]);
    return String([this.root.clientWidth, sizes]);
  }

  /** @param {Animation} animation */
  #getChartSpecs({ strip_plot, charts }) {
    return strip_plot ? [strip_plot, ...charts] : charts;
  }

  /**
   * Return "wide" for panels beside the rest, "tall" for above it, or "single" for one at a time.
   * @param {boolean} canUseTabs
   */
  #chooseLayout(canUseTabs) {
    const width = this.root.clientWidth;
    const isLandscapePhone = innerHeight < 500 && width >= 560 && !frameElement;
    if (canUseTabs && !isLandscapePhone)
      return width >= 960 ? "wide" : width >= 600 ? "tall" : "single";
    return width >= 560 ? "wide" : "tall";
  }

  /**
   * Make `views` show `specs`. Existing views are reused, as one may hold a drag.
   * @param {PanelView[]} views
   * @param {Panel[]} specs
   * @param {PanelLayout} layout
   * @param {(index: number) => HTMLElement} getParent
   */
  #updateViews(views, specs, layout, getParent) {
    for (const view of views.splice(specs.length)) view.root.remove();
    for (const [index, spec] of specs.entries()) {
      views[index] ??= new PanelView(spec, layout, this.#state);
      const view = views[index];
      view.setSpec(spec);
      view.layout = { ...layout, isChart: views === this.charts };
      view.root.style.cssText = "";
      view.head.hidden = false;
      view.root.classList.toggle("dt-chart", views === this.charts);
      const parent = getParent(index);
      const previous = views[index - 1]?.root;
      if (view.root.parentNode === parent) continue;
      if (previous?.parentNode === parent) previous.after(view.root);
      else parent.prepend(view.root);
    }
  }

  /**
   * @param {PanelView[]} views
   * @param {string} fontFamily
   */
  #fitViews(views, fontFamily) {
    const box = this.elements.panels;
    const aspects = views.map(({ spec }) => getAspect(spec));
    box.style.setProperty("--row-aspect", String(aspects.reduce((total, each) => total + each, 0)));
    box.style.setProperty(
      "--column-aspect",
      String(1 / aspects.reduce((total, each) => total + 1 / each, 0)),
    );
    const specs = views.map(({ spec }) => spec);
    const { boxes, font, scale, hasTitles } = layOutFigure(
      specs,
      box.clientWidth,
      box.clientHeight,
      fontFamily,
    );
    for (const [index, view] of views.entries()) {
      const [left, top, width, height] = boxes[index].map((value) => `${Math.floor(value)}px`);
      Object.assign(view.root.style, { left, top, width, height, fontSize: `${font.size}px` });
      view.head.hidden = !hasTitles;
      // A small map's markers would cover it.
      const maxScale = view.spec.axes ? scale : Math.max(boxes[index][2] / 300, 0.55);
      view.layout = { ...view.layout, font, scale: Math.min(scale, maxScale) };
    }
  }

  /** @param {PointerEvent} event */
  #findView({ target }) {
    return [...this.panels, ...this.charts].find(
      ({ stage }) => target instanceof Node && stage.contains(target),
    );
  }

  /** @param {PointerEvent | null} event */
  #setHoverEvent(event) {
    const wasHovered = this.isHovered;
    this.#hoverEvent = event && this.#findView(event) ? event : null;
    if (wasHovered || this.isHovered) this.updateHover();
  }

  /**
   * @param {PanelView} view
   * @param {PointerEvent} event
   * @returns {Emphasis & {lines?: string[], key?: string}} with the tooltip and the layer's key
   */
  #inspect(view, event) {
    const { spec, stepIndex } = view;
    const [pixel, location] = [view.getPixel(event), view.locate(event)];
    const hoveredHandle = view.findHandlePoint(event);
    const isChart = this.charts.includes(view);
    const key = isChart ? "" : findLayerKey(view, pixel) || hoveredHandle?.handle.key;
    const layers = view
      .getVisibleScatters()
      .filter(
        ({ tooltip, tooltip_values, linked_xy }) =>
          tooltip || linked_xy || Object.keys(tooltip_values).length,
      );
    const transform = location?.transform ?? view.transform;
    const marker = findMarker(layers, transform, stepIndex, pixel, (isChart ? 24 : 9) * view.scale);
    const lines = marker ? formatMarker(marker, stepIndex).filter(Boolean) : [];
    const linked = marker?.layer.linked_xy?.data.subarray(2 * marker.index);
    /** @type {Point | undefined} */
    const linkedPoint = linked ? [linked[0], linked[1]] : spec.axes ? undefined : marker?.position;
    if (spec.axes || !location || this.#options.is_figure)
      return { lines, key, linkedPoint, hoveredHandle };

    const needsPointValues = marker && spec.heatmap && !spec.heatmap.point_values;
    const exact = needsPointValues ? this.#getPointValues() : null;
    for (const [index, panel] of this.panels.entries()) {
      const isDuplicate = panel !== view && panel.spec.heatmap?.name === spec.heatmap?.name;
      if (isDuplicate || panel.spec.axes) continue;
      const { heatmap } = exact?.panels[index] ?? panel.spec;
      if (marker) lines.push(...formatPointValue(heatmap, marker.position, panel.stepIndex));
      else lines.push(...formatGridValue(panel.spec, location.point, panel.stepIndex));
    }
    const coordinates = (marker?.position ?? location.point).map((value) =>
      formatNumber(Number(value.toFixed(2))),
    );
    return { lines: [...lines, `at (${coordinates.join(", ")})`], key, linkedPoint, hoveredHandle };
  }
}
