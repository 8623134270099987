// Turns presses on a panel into drags, zooms, clicks and strokes. Python interprets the last two.

import { clamp } from "./transform.js";
import { getCentre } from "./zoom.js";

/** @import { PanelView } from "./panel.js" */
/** @import { Player } from "./player.js" */
/** @import { Point, Transform } from "./transform.js" */
/** @typedef {{onMove?: (event: PointerEvent) => void, onRelease?: (event: PointerEvent) => void}} DragAction */

const DOUBLE_CLICK_MS = 350;
const CLICK_TOLERANCE = 6; // pixels
const CROSSHAIR_STEP = 1 / 60; // as a fraction of the visible range
const OPEN_MENUS = "[aria-haspopup][aria-expanded=true], .dt-save[open]";

/**
 * @param {PointerEvent} first
 * @param {PointerEvent} second
 */
function isNear(first, second) {
  return (
    Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY) < CLICK_TOLERANCE
  );
}

export class Pointer {
  /** @type {Point | null} where Enter clicks */
  crosshair = null;
  /** @type {PointerEvent | null} */
  #lastClick = null;
  #isClosingMenu = false;
  #player;

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
    // On the window, so that it precedes the menus' own listeners.
    addEventListener(
      "pointerdown",
      () => (this.#isClosingMenu = Boolean(document.querySelector(OPEN_MENUS))),
      true,
    );
    player.root.addEventListener("pointerdown", (event) => this.#handlePress(event), true);
  }

  /**
   * Move the crosshair, which starts at the centre.
   * @param {Point} direction
   */
  moveCrosshair(direction) {
    const range = this.#player.view.panels[0].getRange();
    const start = this.crosshair ?? getCentre(range);
    const [x, y] = [range.x, range.y].map(([low, high], axis) =>
      clamp(start[axis] + direction[axis] * CROSSHAIR_STEP * (high - low), low, high),
    );
    this.crosshair = [x, y];
    this.#player.paint();
  }

  /**
   * @param {Point[]} path
   * @param {Transform} transform of the panel or of its inset, whichever was pressed
   */
  sendGesture(path, transform = this.#player.view.panels[0].transform) {
    const width = this.#player.view.panels[0].transform.box[2];
    const view_width = transform.toData(width, 0)[0] - transform.toData(0, 0)[0];
    this.#player.sendEvent({ gesture: { path, view_width }, is_undoable: true });
  }

  /** @param {PointerEvent} press */
  #handlePress(press) {
    const player = this.#player;
    const panel = player.findPanel(press.target);
    if (!panel || press.button !== 0 || !press.isPrimary || this.#isClosingMenu) return;
    const [location, moveHandle] = [panel.locate(press), player.handles.beginDrag(panel, press)];
    if (!location && !moveHandle) return;
    player.focus();
    /** @type {DragAction} */
    const { onMove, onRelease } = moveHandle
      ? { onMove: moveHandle, onRelease: () => player.handles.commit() }
      : this.#chooseDragAction(panel, press);

    const controller = new AbortController();
    let hasMoved = false;
    /** @type {(type: "pointermove" | "pointerup" | "pointercancel", listener: (event: PointerEvent) => void) => void} */
    const listen = (type, listener) => {
      const options = { signal: controller.signal, capture: true };
      // On the window, as the pointer may leave the panel.
      addEventListener(
        type,
        (event) => event.pointerId === press.pointerId && listener(event),
        options,
      );
    };
    const endPress = () => {
      controller.abort();
      player.root.classList.remove("dt-dragging");
    };
    listen("pointermove", (event) => {
      hasMoved ||= !isNear(event, press);
      if (!hasMoved) return;
      player.root.classList.toggle("dt-dragging", Boolean(moveHandle));
      onMove?.(event);
    });
    listen("pointercancel", () => {
      endPress();
      player.handles.cancel();
    });
    listen("pointerup", (release) => {
      endPress();
      if (hasMoved) onRelease?.(release);
      else if (location && this.#acceptClick(press, release))
        this.sendGesture([location.point], location.transform);
      if (hasMoved && moveHandle) player.focus(); // so that the arrow keys step again
    });
  }

  /**
   * Whether to report a click. The second half of a double click would only revert the first.
   * @param {PointerEvent} press
   * @param {PointerEvent} release
   */
  #acceptClick(press, release) {
    const [previous, mode] = [this.#lastClick, this.#player.animation.pointer_mode];
    this.#lastClick = release;
    const isDouble =
      previous && isNear(previous, press) && press.timeStamp - previous.timeStamp < DOUBLE_CLICK_MS;
    return mode === "spray" || (mode === "click" && !isDouble);
  }

  /**
   * @param {PanelView} panel
   * @param {PointerEvent} press
   * @returns {DragAction}
   */
  #chooseDragAction(panel, press) {
    const { animation, options, zoom } = this.#player;
    const start = panel.transform.toData(...panel.getPixel(press));
    if (animation.pointer_mode === "spray") return this.#buildSprayAction(panel, start);
    if (panel.spec.axes || options.is_figure) return {};
    if (press.pointerType === "mouse") return this.#buildBoxZoomAction(panel, press);
    return zoom.range ? { onMove: (event) => this.#pan(panel, start, event) } : {};
  }

  /**
   * @param {PanelView} panel
   * @param {Point} start
   * @returns {DragAction}
   */
  #buildSprayAction(panel, start) {
    const path = [start];
    /** @param {PointerEvent} event */
    const onMove = (event) => {
      const [point, context] = [panel.locate(event)?.point, panel.canvas.getContext("2d")];
      if (!point || !context) return;
      const [x, y] = panel.getPixel(event);
      context.fillStyle = this.#player.view.colours.muted;
      context.fillRect(x - 1.5, y - 1.5, 3, 3);
      path.push(point);
    };
    return { onMove, onRelease: () => this.sendGesture(path, panel.transform) };
  }

  /**
   * @param {PanelView} panel
   * @param {PointerEvent} press
   * @returns {DragAction}
   */
  #buildBoxZoomAction(panel, press) {
    const player = this.#player;
    /** @type {(event: PointerEvent) => number[]} the centre and the size, in pixels */
    const getSquare = (event) => {
      const [[x0, y0], [x1, y1]] = [panel.getPixel(press), panel.getPixel(event)];
      return [(x0 + x1) / 2, (y0 + y1) / 2, Math.max(Math.abs(x1 - x0), Math.abs(y1 - y0))];
    };
    return {
      onMove: (event) => {
        const [[x, y, size], context] = [getSquare(event), panel.canvas.getContext("2d")];
        player.paint();
        if (!context) return;
        Object.assign(context, { strokeStyle: player.view.colours.accent, lineWidth: 2 });
        context.strokeRect(x - size / 2, y - size / 2, size, size);
      },
      onRelease: (event) => {
        const [[x, y, size], { toData }] = [getSquare(event), panel.transform];
        if (isNear(event, press)) player.paint();
        else player.zoom.setWidth(toData(size, 0)[0] - toData(0, 0)[0], toData(x, y));
      },
    };
  }

  /**
   * Keep the data point `anchor` under the finger.
   * @param {PanelView} panel
   * @param {Point} anchor
   * @param {PointerEvent} event
   */
  #pan(panel, anchor, event) {
    const range = panel.getRange();
    const [centre, point] = [getCentre(range), panel.transform.toData(...panel.getPixel(event))];
    const [x, y] = centre.map((value, axis) => value + anchor[axis] - point[axis]);
    this.#player.zoom.setWidth(range.x[1] - range.x[0], [x, y]);
  }
}
