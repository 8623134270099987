// The main controls. A slider is previewed while it moves, and committed when it is released.

import { createElement, setText } from "./dom.js";

/** @import { UrlValues } from "./event_queue.js" */
/** @import { Player } from "./player.js" */
/**
 * @typedef {object} ControlSpec As `build_control_spec` in player_controls.py returns it.
 * @property {"slider" | "menu" | "switch"} kind
 * @property {string} key
 * @property {boolean} [is_hidden] a slider that only a handle sets
 * @property {string} symbol
 * @property {string} meaning
 * @property {string} help
 * @property {string[]} texts the URL value of each option
 * @property {string[]} labels
 * @property {string} text the animation's value
 */

const MAX_SHORT_LABEL_LENGTH = 6; // menus with such labels share a row

/** @template {HTMLInputElement | HTMLSelectElement} [Input = HTMLInputElement | HTMLSelectElement] */
class Control {
  /** Whether its value has changed since it was last committed. */
  isUncommitted = false;

  /**
   * @param {Controls} controls
   * @param {ControlSpec} spec
   * @param {Input} input
   */
  constructor(controls, spec, input) {
    const { symbol, meaning, help, key, kind } = spec;
    this.spec = spec;
    this.input = input;
    input.ariaLabel = symbol ? `${symbol} · ${meaning}` : meaning;
    const parts = symbol
      ? [createElement("b", "", symbol), createElement("span", "", ` ${meaning}`)]
      : [meaning];
    this.root = createElement(
      "label",
      `dt-control dt-${kind}`,
      createElement("span", "dt-name", ...parts),
      input,
    );
    this.root.title = help;
    this.root.dataset.key = key;
    const isCompact =
      kind === "switch" || (kind === "menu" && meaning.length <= MAX_SHORT_LABEL_LENGTH);
    /** Adjacent controls with the same non-empty group share a row. */
    this.rowGroup = isCompact ? kind : "";
    input.onchange = () => controls.commit({ [key]: this.getText() });
  }

  getText() {
    return this.input.value;
  }

  /** @param {string} text */
  setText(text) {
    this.input.value = text;
  }
}

/** @extends {Control<HTMLInputElement>} */
class Switch extends Control {
  /**
   * @param {Controls} controls
   * @param {ControlSpec} spec
   */
  constructor(controls, spec) {
    super(controls, spec, Object.assign(createElement("input"), { type: "checkbox" }));
  }

  getText() {
    return String(this.input.checked);
  }

  /** @param {string} text */
  setText(text) {
    this.input.checked = text === "true";
  }
}

/** @extends {Control<HTMLSelectElement>} */
class Menu extends Control {
  #optionsSignature = "";

  /**
   * @param {Controls} controls
   * @param {ControlSpec} spec
   */
  constructor(controls, spec) {
    super(controls, spec, createElement("select"));
  }

  /** @param {string} text */
  setText(text) {
    const { texts, labels } = this.spec;
    const signature = JSON.stringify([texts, labels]);
    if (signature !== this.#optionsSignature) {
      this.input.replaceChildren(...texts.map((each, index) => new Option(labels[index], each)));
    }
    this.#optionsSignature = signature;
    super.setText(text);
  }
}

/** @extends {Control<HTMLInputElement>} */
export class Slider extends Control {
  /** The position, as an index into `spec.texts`. */
  index = 0;
  /** The sign of its last move. */
  direction = 1;
  #isPressed = false;
  #isScrolling = false;
  #textAtPress = "";
  #output = createElement("span", "dt-value");

  /**
   * @param {Controls} controls
   * @param {ControlSpec} spec
   */
  constructor(controls, spec) {
    super(controls, spec, Object.assign(createElement("input"), { type: "range", min: "0" }));
    const { input, root } = this;
    input.before(this.#output);
    const activate = () => controls.handleMove(this);
    const release = () => {
      this.#isPressed = this.#isScrolling = false;
      if (this.isUncommitted) controls.commit({ [spec.key]: this.getText() });
    };
    root.onpointerenter = input.onfocus = activate;
    input.onpointerdown = input.onkeydown = () => {
      [this.#isPressed, this.#isScrolling, this.#textAtPress] = [true, false, this.getText()];
      activate();
    };
    input.onkeyup = input.onblur = release;
    input.addEventListener("touchend", release);
    input.onpointerup = () => {
      const hasMoved = this.getText() !== this.#textAtPress;
      release();
      if (hasMoved) controls.player.focus(); // so that the arrow keys step again
    };
    // A finger on the track moves the thumb there, even if it then scrolls the page.
    input.onpointercancel = () => {
      this.setText(this.#textAtPress);
      [this.isUncommitted, this.#isScrolling] = [false, true];
      activate();
    };
    input.oninput = () => {
      if (this.#isScrolling) this.setText(this.getText());
      else this.moveTo(input.valueAsNumber);
      activate();
    };
    input.onchange = () => this.#isPressed || release(); // a held key repeats this event
  }

  get isInUse() {
    return this.#isPressed || this.root.matches(":hover, :focus-within");
  }

  getText() {
    return this.spec.texts[this.index];
  }

  /** @param {string} text */
  setText(text) {
    this.index = Math.max(this.spec.texts.indexOf(text), 0);
    const max = this.spec.texts.length - 1;
    Object.assign(this.input, { max, value: this.index, ariaValueText: text });
    setText(this.#output, text.replace("-", "−"));
  }

  /**
   * Move to the position `index`, if it exists, without committing.
   * @param {number} index
   */
  moveTo(index) {
    if (index === this.index || !(index in this.spec.texts)) return;
    [this.direction, this.isUncommitted] = [Math.sign(index - this.index), true];
    this.setText(this.spec.texts[index]);
  }

  /**
   * Return the position whose value is nearest to `value`.
   * @param {number} value
   */
  findNearestIndex(value) {
    const distances = this.spec.texts.map((text) => Math.abs(Number(text) - value));
    return distances.indexOf(Math.min(...distances.filter(Number.isFinite)));
  }
}

const CONTROL_TYPES = { slider: Slider, menu: Menu, switch: Switch };

/** @param {ControlSpec[]} specs */
function buildLayoutSignature(specs) {
  return JSON.stringify(
    specs.map(({ key, kind, meaning, is_hidden }) => [key, kind, meaning, is_hidden]),
  );
}

export class Controls {
  root = createElement("div", "dt-controls");
  /** @type {Slider | null} the one that was last pointed at, focused or moved */
  activeSlider = null;
  /** @type {Control[]} */
  #controls = [];
  /** @type {ControlSpec[]} */
  #specs = [];

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
  }

  /** @param {ControlSpec[]} specs */
  show(specs) {
    if (buildLayoutSignature(specs) !== buildLayoutSignature(this.#specs)) this.#rebuild(specs);
    this.#specs = specs;
    const pendingValues = this.player.events.getPendingValues();
    for (const [index, control] of this.#controls.entries()) {
      const spec = specs[index];
      if (control.isUncommitted) continue;
      control.spec = spec;
      control.setText(pendingValues[spec.key] ?? spec.text);
    }
  }

  /** Return the uncommitted sliders to their committed values. */
  revert() {
    for (const control of this.#controls) control.isUncommitted = false;
    this.show(this.#specs);
  }

  /** @param {string} key */
  findSlider(key) {
    return this.#getSliders().find(({ spec }) => spec.key === key);
  }

  /** @returns {UrlValues} */
  getSliderValues() {
    return Object.fromEntries(
      this.#getSliders().map((slider) => [slider.spec.key, slider.getText()]),
    );
  }

  /** @returns {UrlValues} */
  getUncommittedValues() {
    const controls = this.#controls.filter((control) => control.isUncommitted);
    return Object.fromEntries(controls.map((control) => [control.spec.key, control.getText()]));
  }

  /** @returns {UrlValues} the values for which the animation was built */
  getAnimationSliderValues() {
    const specs = this.#specs.filter(({ kind }) => kind === "slider");
    return Object.fromEntries(specs.map(({ key, text }) => [key, text]));
  }

  /**
   * Preview the sliders' positions. Without a server, each position has a whole animation.
   * @param {Slider | null} slider null if a handle has moved them
   */
  handleMove(slider) {
    this.activeSlider = slider;
    if (this.player.options.token) this.player.previews.update();
    else this.commit(this.getUncommittedValues());
  }

  /** @param {UrlValues} values */
  commit(values, isUndoable = false) {
    if (!Object.keys(values).length) return;
    for (const control of this.#controls) control.isUncommitted &&= !(control.spec.key in values);
    this.player.sendEvent({ values, is_undoable: isUndoable });
    // Otherwise a presenter's remote would next change the menu.
    if (this.player.isPresenting && this.root.querySelector("select:focus")) this.player.focus();
  }

  #getSliders() {
    return this.#controls.filter((control) => control instanceof Slider);
  }

  /** @param {ControlSpec[]} specs */
  #rebuild(specs) {
    this.#controls = specs.map((spec) => new CONTROL_TYPES[spec.kind](this, spec));
    this.activeSlider = null;
    this.root.replaceChildren();
    let previousGroup = "";
    for (const { root, rowGroup, spec } of this.#controls) {
      if (spec.is_hidden) continue;
      if (rowGroup && rowGroup === previousGroup) this.root.lastElementChild?.append(root);
      else this.root.append(rowGroup ? createElement("div", "dt-row", root) : root);
      previousGroup = rowGroup;
    }
  }
}
