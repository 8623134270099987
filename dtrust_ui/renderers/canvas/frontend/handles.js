// Drags the points of `Handle` layers, by pointer or keys. The panels draw their marks.

import { createElement } from "./dom.js";
import { clamp } from "./transform.js";

/** @import { Drag } from "./event_queue.js" */
/** @import { HandlePoint, PanelView } from "./panel.js" */
/** @import { Handle } from "./payload" */
/** @import { Player } from "./player.js" */
/** @import { Point, Transform } from "./transform.js" */

const MAX_TAB_STOPS = 6; // a handle with more points has one element, which moves between them
const KEY_STEP = 1 / 60; // as a fraction of the panel
const SHIFT_FACTOR = 5;
/** @type {Record<string, Point>} */
export const ARROW_DIRECTIONS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

/**
 * Return the data coordinates at a pixel, which is first clamped to the panel.
 * @param {Transform} transform
 * @param {Point} pixel
 */
function toClampedData({ box: [left, top, width, height], toData }, [x, y]) {
  return toData(clamp(x, left, left + width), clamp(y, top, top + height));
}

/** The focusable element over one of `points`. */
class HandleElement {
  root = createElement("div", "dt-handle");
  /** @type {HandlePoint[]} */
  points = [];
  pointIndex = -1;
  /** @type {Point | null} where keys have moved the point. A demo may snap it elsewhere. */
  keyPosition = null;

  /**
   * @param {Handles} handles
   * @param {PanelView} panel
   */
  constructor(handles, panel) {
    const { root } = this;
    this.panel = panel;
    Object.assign(root, {
      tabIndex: 0,
      role: "application",
      ariaRoleDescription: "draggable point",
    });
    root.dataset.testid = "dtrust-handle";
    root.onkeydown = (event) => handles.handleKey(this, event);
    root.onkeyup = ({ key }) => key in ARROW_DIRECTIONS && handles.commit();
    root.onfocus = () => handles.schedulePaint();
    root.onblur = () => {
      if (this.keyPosition) handles.commit();
      this.keyPosition = null;
      handles.schedulePaint();
    };
    panel.stage.append(root);
  }

  get point() {
    return this.points.find(({ pointIndex }) => pointIndex === this.pointIndex) ?? this.points[0];
  }

  /** @param {HandlePoint} point */
  select(point = this.point) {
    const { root, points } = this;
    if (point.pointIndex !== this.pointIndex) this.keyPosition = null;
    this.pointIndex = point.pointIndex;
    const hint = points.length > 1 ? "Arrows move it; Enter picks the next" : "Arrows move it";
    const number = point.handle.xy.shape[1] > 1 ? `, number ${point.pointIndex + 1}` : "";
    const label = `${point.handle.label}${number}. ${hint}`;
    if (root.ariaLabel !== label) root.ariaLabel = label;
    Object.assign(root.dataset, { hint, key: point.handle.key, pointIndex: point.pointIndex });
    root.style.translate = `${point.pixel[0]}px ${point.pixel[1]}px`;
    root.classList.toggle("dt-right", point.pixel[0] > this.panel.layout.width / 2);
  }
}

export class Handles {
  /** @type {Drag | null} the uncommitted position of a handle that sets no sliders */
  drag = null;
  /** @type {HandlePoint | null} */
  #draggedPoint = null;
  /** @type {Map<string, HandleElement>} by the indices of the panel, the handle and the point */
  #elements = new Map();
  #player;

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
    player.root.addEventListener(
      "pointermove",
      (event) => event.buttons || this.#followPointer(event),
    );
    // `touch-action` cannot depend on the position within a canvas.
    /** @param {TouchEvent} event */
    const preventScroll = (event) => {
      const { clientX, clientY, target } = event.changedTouches[0];
      const panel = player.findPanel(target);
      if (panel?.findHandlePoint({ clientX, clientY, pointerType: "touch" }))
        event.preventDefault();
    };
    player.root.addEventListener("touchstart", preventScroll, { passive: false });
  }

  /** @returns {{key: string, pointIndex: number} | null} the dragged or focused point */
  getActivePoint() {
    const focused = [...this.#elements.values()].find(
      ({ root }) => root === document.activeElement,
    );
    const point = this.#draggedPoint ?? focused?.point;
    return point ? { key: point.handle.key, pointIndex: point.pointIndex } : null;
  }

  /**
   * Whether a drag of `handle` has any effect: it needs a server, or precomputed positions.
   * @param {Handle} handle
   */
  isSupported({ x_key, y_key }) {
    const { controls, options } = this.#player;
    if (!x_key && !y_key) return Boolean(options.token);
    return Boolean(controls.findSlider(x_key) ?? controls.findSlider(y_key));
  }

  /** Put the elements over the points that the panels have painted. */
  paint() {
    const previous = this.#elements;
    this.#elements = new Map();
    for (const [panelIndex, panel] of this.#player.view.panels.entries()) {
      const allPoints = panel.getHandlePoints();
      panel.stage.role = allPoints.length ? "group" : "img"; // an image has no focusable children
      for (const [handleIndex, handle] of panel.spec.handles.entries()) {
        const points = allPoints.filter((point) => point.handle === handle);
        const hasOneElement = handle.xy.shape[1] > MAX_TAB_STOPS;
        for (const group of hasOneElement ? [points] : points.map((point) => [point])) {
          if (!group.length) continue;
          const id = String([panelIndex, handleIndex, hasOneElement || group[0].pointIndex]);
          let element = previous.get(id);
          if (element?.panel === panel) previous.delete(id);
          else element = new HandleElement(this, panel);
          this.#elements.set(id, element);
          element.points = group;
          element.select();
        }
      }
    }
    for (const { root } of previous.values()) root.remove();
  }

  /** Repaint later, because a change of focus can occur within `paint`. */
  schedulePaint() {
    queueMicrotask(() => this.#player.paint());
  }

  /**
   * Return the function that moves the point under `press` with the pointer, if there is a point.
   * @param {PanelView} panel
   * @param {PointerEvent} press
   * @returns {((event: PointerEvent) => void) | null}
   */
  beginDrag(panel, press) {
    const point = panel.findHandlePoint(press);
    if (!point || (panel.insetTransform && panel.locate(press)?.transform === panel.insetTransform))
      return null;
    this.#followPointer(press);
    const { transform } = panel; // a preview with another extent must not move the point further
    const [pressX, pressY] = panel.getPixel(press);
    return (event) => {
      const [x, y] = panel.getPixel(event);
      this.#movePoint(
        point,
        toClampedData(transform, [point.pixel[0] + x - pressX, point.pixel[1] + y - pressY]),
      );
    };
  }

  /** Send the dragged point's position to the page, if a point has moved. */
  commit() {
    const { drag } = this;
    const { controls } = this.#player;
    if (!this.#draggedPoint) return;
    this.drag = this.#draggedPoint = null;
    if (drag) this.#player.sendEvent({ drag, is_undoable: true });
    else controls.commit(controls.getUncommittedValues(), true);
    this.#player.paint();
  }

  /** Discard the drag in progress. */
  cancel() {
    this.drag = this.#draggedPoint = null;
    for (const element of this.#elements.values()) element.keyPosition = null;
    this.#player.controls.revert();
    this.#player.previews.update();
  }

  /**
   * @param {HandleElement} element
   * @param {KeyboardEvent} event
   */
  handleKey(element, event) {
    const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
    const { points, point } = element;
    if (ctrlKey || metaKey || altKey) return;
    if (key in ARROW_DIRECTIONS) {
      this.#moveByKey(element, ARROW_DIRECTIONS[key], KEY_STEP * (shiftKey ? SHIFT_FACTOR : 1));
    } else if (key === "Enter") {
      this.commit();
      element.select(points.at((points.indexOf(point) + (shiftKey ? -1 : 1)) % points.length));
      this.#player.paint();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  /**
   * @param {HandleElement} element
   * @param {Point} direction
   * @param {number} fraction of the panel to move by
   */
  #moveByKey(element, direction, fraction) {
    const { point, panel, keyPosition } = element;
    const { box, toPixelX, toPixelY } = panel.transform;
    const sliders = this.#findSliders(point.handle);
    const start = keyPosition ?? point.position;
    const [x, y] = sliders.map((slider, axis) => (slider ? Number(slider.getText()) : start[axis]));
    element.keyPosition = toClampedData(panel.transform, [
      toPixelX(x) + direction[0] * fraction * box[2],
      toPixelY(y) - direction[1] * fraction * box[3],
    ]);
    const axis = direction[0] ? 0 : 1;
    const [slider, position] = [sliders[axis], element.keyPosition];
    if (slider?.findNearestIndex(position[axis]) === slider?.index && slider) {
      // The slider's positions are further apart than the key's step.
      position[axis] = Number(
        slider.spec.texts[slider.index + direction[axis]] ?? slider.getText(),
      );
    }
    this.#movePoint(point, position);
  }

  /**
   * @param {HandlePoint} point
   * @param {Point} xy
   */
  #movePoint(point, xy) {
    const { key, x_key, y_key } = point.handle;
    this.#draggedPoint = point;
    if (!x_key && !y_key) this.drag = { key, point_index: point.pointIndex, xy };
    for (const [axis, slider] of this.#findSliders(point.handle).entries()) {
      slider?.moveTo(slider.findNearestIndex(xy[axis]));
    }
    this.#player.controls.handleMove(null);
  }

  /** @param {Handle} handle */
  #findSliders({ x_key, y_key }) {
    return [x_key, y_key].map((key) => this.#player.controls.findSlider(key));
  }

  /**
   * Move each element that serves many points to the one nearest the pointer.
   * @param {PointerEvent} event
   */
  #followPointer(event) {
    const panel = this.#player.findPanel(event.target);
    for (const element of this.#elements.values()) {
      if (element.panel !== panel || element.points.length < 2) continue;
      if (!event.buttons && element.root === document.activeElement) continue;
      const [x, y] = panel.getPixel(event);
      const distances = element.points.map(({ pixel }) => Math.hypot(pixel[0] - x, pixel[1] - y));
      element.select(element.points[distances.indexOf(Math.min(...distances))]);
    }
  }
}
