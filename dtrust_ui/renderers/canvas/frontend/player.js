// The player: holds the animation and the step, and connects its input to the view.

import { paintBars } from "./bars.js";
import { Controls } from "./controls.js";
import { Details } from "./details.js";
import { createElement, setMarkup } from "./dom.js";
import { EventQueue } from "./event_queue.js";
import { Handles } from "./handles.js";
import { Playback } from "./playback.js";
import { Pointer } from "./pointer.js";
import { Previews } from "./previews.js";
import { handleShortcut } from "./shortcuts.js";
import { StepUrl } from "./step_url.js";
import { paintImages } from "./thumbnails.js";
import { clamp } from "./transform.js";
import { Transport } from "./transport.js";
import { getAtStep, parseAnimations, splitHeader } from "./unpack.js";
import { AnimationView } from "./view.js";
import { Zoom } from "./zoom.js";

/** @import { ControlSpec } from "./controls.js" */
/** @import { PlayerEvent, SendEvents } from "./event_queue.js" */
/** @import { Animation } from "./payload" */
/** @import { Screen } from "./screen.js" */
/** @import { LinkOptions } from "./share_link.js" */
/**
 * @typedef {object} PlayerOptions
 * @property {string} key names the player, which keeps its step and zoom between calls
 * @property {string} run a digest of the payload
 * @property {number} step to show at first, and again whenever `cue` changes
 * @property {string} cue
 * @property {boolean} [autoplay]
 * @property {boolean} [syncs_url] whether the URL holds the step
 * @property {boolean} [ignores_history] whether Back and Forward change only the animation
 * @property {LinkOptions | null} [link]
 * @property {number | null} [front] the panel that a narrow screen shows when `cue` changes
 * @property {Screen} [screen] the lesson's screen that contains the player
 * @property {boolean} [is_figure] see `ViewOptions` in view.js
 * @property {boolean} [has_scrubber]
 * @property {ControlSpec[]} [controls]
 * @property {string[]} [detail_keys] of the controls and charts that only More shows
 * @property {boolean} [opens_details]
 * @property {number} [last_event_id] of the last event that the animation reflects
 * @property {boolean} [can_undo]
 * @property {string} [token] for the route, if a server builds previews and `files`
 * @property {Record<string, string>} [files]
 * @property {string} [context] a digest of all of a preview's inputs except the sliders
 * @property {boolean} [prefetches] whether to fetch previews ahead of a slider
 */

/** @type {Map<string, Player>} */
const playersByKey = new Map();

/**
 * Invert `build_envelope` in serialization.py.
 * @param {Uint8Array<ArrayBuffer>} envelope
 * @returns {[PlayerOptions, Uint8Array<ArrayBuffer>]}
 */
export function parseEnvelope(envelope) {
  const [header, payload] = splitHeader(envelope);
  return [JSON.parse(header), payload];
}

/**
 * Show an animation in `parent`, and resolve once it is painted.
 * @param {Element} parent
 * @param {[PlayerOptions, Uint8Array<ArrayBuffer>]} optionsAndPayload
 * @param {SendEvents | null} [send]
 */
export function mount(parent, [options, payload], send) {
  const player = playersByKey.get(options.key) ?? new Player(options);
  playersByKey.set(options.key, player);
  const isNewParent = player.root.parentNode !== parent;
  if (isNewParent) parent.append(player.root);
  player.events.send = send;
  return player.enqueueLoad(options, payload, isNewParent);
}

/** @param {Element} parent which has left the page */
export function unmount(parent) {
  for (const player of playersByKey.values()) if (player.root.parentNode === parent) player.leave();
}

export class Player {
  root = Object.assign(createElement("div", "dt-player"), {
    tabIndex: 0,
    role: "group",
    ariaLabel: "Player",
  });
  caption = createElement("div", "dt-caption");
  events = new EventQueue();
  /** It can exceed `lastStep`, and then returns with a longer animation. */
  requestedStep = 0;
  isPresenting = false;
  /** @type {Animation | null} */
  #animation = null;
  #card = createElement("div", "dt-card");
  details = new Details(() => {
    this.#layOut();
    this.paint();
  });
  #stepUrl = new StepUrl();
  #lastLoad = Promise.resolve();

  /** @param {PlayerOptions} options */
  constructor(options) {
    const { root } = this;
    this.options = options;
    this.view = new AnimationView(root, {
      onStep: (step) => this.stepTo(step),
      onPaint: () => this.handles.paint(),
      getPointValues: () => this.previews.getPointValues(),
    });
    /** @type {Previews} */
    this.previews = new Previews(this);
    this.playback = new Playback(this);
    this.zoom = new Zoom(this);
    this.controls = new Controls(this);
    /** @type {Handles} */
    this.handles = new Handles(this);
    this.pointer = new Pointer(this);
    this.transport = new Transport(this);

    const { tabs, panels, thumbnails, legend, strip, charts, tooltip } = this.view.elements;
    const side = createElement(
      "div",
      "dt-side",
      this.controls.root,
      this.#card,
      this.details.root,
      strip,
      charts,
    );
    root.dataset.testid = "dtrust-player";
    root.append(tabs, panels, thumbnails, legend, this.transport.root, this.caption, side, tooltip);
    this.#addListeners();
  }

  /** Input reaches the player only once it has loaded an animation. */
  get animation() {
    return /** @type {Animation} */ (this.#animation);
  }

  get lastStep() {
    return this.animation.captions.length - 1;
  }

  get step() {
    return Math.min(this.requestedStep, this.lastStep);
  }

  /** Whether a slider or a handle has moved, and is not yet released. */
  get isDragging() {
    return (
      Boolean(this.handles.drag) || Object.keys(this.controls.getUncommittedValues()).length > 0
    );
  }

  /** Whether the animation does not yet reflect all input. */
  get isBehindInput() {
    return this.isDragging || this.events.pending.length > 0;
  }

  get canUndo() {
    const { options, events } = this;
    const isUndoable = this.animation.panels.some(({ handles }) => handles.length) && options.token;
    return Boolean(
      options.can_undo || (isUndoable && events.pending.some((event) => event.is_undoable)),
    );
  }

  /**
   * Parsing is asynchronous, so loads are serialised.
   * @param {PlayerOptions} options
   * @param {Uint8Array<ArrayBuffer>} payload
   * @param {boolean} isNewParent
   */
  enqueueLoad(options, payload, isNewParent) {
    this.#lastLoad = this.#lastLoad
      .then(() => this.#load(options, payload, isNewParent))
      .catch(reportError);
    return this.#lastLoad;
  }

  /** @param {EventTarget | null} target */
  findPanel(target) {
    return this.view.panels.find(({ stage }) => target instanceof Node && stage.contains(target));
  }

  focus() {
    this.root.focus({ preventScroll: true });
  }

  /** @param {PlayerEvent} event */
  sendEvent(event) {
    this.events.push(event);
    this.transport.paint();
  }

  undo() {
    this.handles.cancel();
    this.sendEvent({ undo: true });
  }

  /** Drop the input for a page that is no longer shown. */
  leave() {
    this.events.acknowledge();
    if (this.isPresenting) this.setPresenting(false);
  }

  /** @param {number} step */
  stepTo(step) {
    const previousStep = this.step;
    this.requestedStep = clamp(step, 0, this.lastStep);
    this.playback.hasAdvanced = this.step === previousStep + 1;
    this.playback.setPlaying(false);
    if (this.previews.current) this.previews.update();
  }

  writeStepToUrl() {
    const initialStep = Math.min(this.options.step, this.lastStep);
    this.#stepUrl.writeStep(this.step === initialStep ? null : this.step);
  }

  /** @param {boolean} isPresenting */
  setPresenting(isPresenting) {
    this.isPresenting = isPresenting;
    this.root.classList.toggle("dt-presenting", isPresenting);
    document.body.classList.toggle("dt-on-stage", isPresenting);
    if (isPresenting) document.documentElement.requestFullscreen?.().catch(() => {});
    else if (document.fullscreenElement) document.exitFullscreen();
    this.root.focus();
    this.#layOut();
    this.paint();
  }

  paint() {
    if (!this.#animation || !this.root.isConnected) return;
    const { step, root, playback, zoom } = this;
    const { substep, showsPrevious } = playback;
    const preview = this.previews.current;
    const [crosshair, activeHandle] = [this.pointer.crosshair, this.handles.getActivePoint()];
    this.view.paint({
      preview,
      step,
      substep,
      showsPrevious,
      zoom: zoom.range,
      crosshair,
      activeHandle,
      hidesInset: this.details.isCollapsed,
    });
    this.transport.paint();
    this.#paintText();
    root.classList.toggle("dt-zoomed", Boolean(zoom.range));
    Object.assign(root.dataset, { step, substep, preview: preview?.key ?? "" });
    const entries = Object.entries((preview ?? this.animation).readouts);
    const readouts = Object.fromEntries(
      entries.map(([name, texts]) => [name, getAtStep(texts, step)]),
    );
    const detail = { step, readouts, isPreview: Boolean(preview) };
    root.dispatchEvent(new CustomEvent("dt-paint", { bubbles: true, detail }));
  }

  #addListeners() {
    const { root } = this;
    const isActive = () => this.#animation && root.isConnected;
    // A caption or a card may hold a button that sets controls.
    this.#card.onclick = this.caption.onclick = ({ target }) => {
      const { sets, to = "" } = /** @type {HTMLElement} */ (target).dataset;
      if (sets) this.controls.commit(Object.fromEntries(sets.split(" ").map((key) => [key, to])));
    };
    root.addEventListener("dt-send", (event) =>
      this.events.push({ message: /** @type {CustomEvent} */ (event).detail }),
    );
    document.addEventListener("keydown", (event) => isActive() && handleShortcut(this, event));
    document.addEventListener("fullscreenchange", () => {
      if (isActive() && !document.fullscreenElement) this.setPresenting(false);
    });
    addEventListener(
      "popstate",
      () => this.#animation && !this.options.ignores_history && this.#handleHistoryNavigation(),
    );
  }

  #handleHistoryNavigation() {
    this.leave();
    if (!this.options.autoplay) this.playback.stop();
    if (!this.#stepUrl.isCurrentPage) return;
    this.requestedStep = this.#stepUrl.readStep() ?? this.options.step;
    this.previews.select();
    this.paint();
  }

  /**
   * @param {PlayerOptions} options
   * @param {Uint8Array<ArrayBuffer>} payload
   * @param {boolean} isNewParent
   */
  async #load(options, payload, isNewParent) {
    const { root, playback } = this;
    const previous = this.#animation && this.options;
    const isNewRun = options.run !== previous?.run;
    const [animation] =
      isNewRun && root.isConnected ? await parseAnimations(payload) : [this.animation];
    if (!root.isConnected) return;
    if (String(animation.panels[0]?.extent) !== String(this.#animation?.panels[0]?.extent)) {
      this.zoom.range = this.pointer.crosshair = null;
    }
    [this.#animation, this.options] = [animation, options];
    playback.hasAdvanced &&= !isNewRun;
    this.events.acknowledge(options.last_event_id ?? 0);
    this.controls.show(options.controls ?? []);
    this.details.show(options);
    for (const panel of animation.panels) {
      panel.handles = panel.handles.filter((handle) => this.handles.isSupported(handle));
    }

    if (options.syncs_url) this.#stepUrl.bind();
    const isCued = options.cue !== previous?.cue || (isNewParent && Boolean(options.cue));
    if (isCued || isNewParent) {
      this.requestedStep = this.#stepUrl.readStep() ?? (isCued ? options.step : this.requestedStep);
    }
    root.classList.toggle("dt-offline", !options.token);
    this.previews.select();
    this.transport.showOptions();
    const hasNewLayout =
      options.is_figure !== previous?.is_figure || options.has_scrubber !== previous?.has_scrubber;
    if (isNewRun || isCued || isNewParent || hasNewLayout)
      this.#layOut(isCued ? (options.front ?? null) : undefined);
    const autoplays =
      Boolean(options.autoplay) && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    playback.setPlaying(isCued ? autoplays : playback.isPlaying, isCued);
    root.dataset.run = options.run;
    if (this.isDragging) this.previews.update();
  }

  /** @param {number | null} [front] see `ViewOptions` */
  #layOut(front) {
    const { is_figure, has_scrubber } = this.options;
    this.root.dataset.pointer = this.animation.pointer_mode;
    this.transport.show();
    this.#paintText(); // first, as its height affects the layout
    this.view.show(this.animation, { is_figure, has_scrubber, front });
  }

  #paintText() {
    const { step, playback } = this;
    const preview = this.previews.current;
    const { captions, substep_captions, cards, bar_chart, images } = preview ?? this.animation;
    this.caption.ariaLive = playback.isPlaying || preview ? "off" : "polite";
    setMarkup(
      this.caption,
      substep_captions[playback.substep]?.[step] || getAtStep(captions, step),
    );
    setMarkup(this.#card, getAtStep(cards, step) ?? "");
    if (bar_chart) paintBars(this.#card, bar_chart, step);
    paintImages(this.#card, images);
  }
}
