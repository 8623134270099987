// A lesson's screen: text that Python has typeset, linked to a player, with keys and presenting.

import { createElement, setText } from "./dom.js";

/**
 * @typedef {object} Screen built by lessons/markup.py
 * @property {string} id identifies the slide
 * @property {string} html the header, the text and the footer, with all user text escaped
 * @property {"beside" | "below" | "page" | "closing"} layout the first two place a figure
 *   relative to the text; "page" is a demo's whole player
 * @property {number} aspect of the figure's panels in one row
 * @property {number | null} step the step that the text is about, or null if it holds for all
 * @property {boolean} has_changed_settings whether the text is about other settings
 * @property {string} font_url of the maths font
 */
/**
 * @typedef {object} ScreenMessage
 * @property {string} action "reset", "explore", or a key of `LessonView.targets`
 * @property {string} [id] of the slide that was clicked; absent for a key press
 * @property {string} [url] of the link that was clicked
 */
/** @typedef {{step: number, readouts: Record<string, string>}} PaintDetail */

/** @type {Record<string, string>} */
const KEY_ACTIONS = {
  PageDown: "next",
  ArrowRight: "next",
  ArrowDown: "next",
  " ": "next",
  PageUp: "back",
  ArrowLeft: "back",
  ArrowUp: "back",
};
const TEXT_FIELDS =
  "textarea, select, input:not([type=range], [type=checkbox]), [role=dialog] *, .dt-save[open] *";
const MIN_TEXT_SCALE = 0.6;
const TEXT_SCALE_STEP = 0.04;

/**
 * Return whether `screen` has new text at its top. A figure's later slides add text at the end.
 * @param {Screen} previous
 * @param {Screen} screen
 */
function needsScrollReset(previous, screen) {
  /** @param {Screen} each */
  const getKey = ({ id, layout }) => (layout === "page" ? id : id.replace(/ \d+$/, ""));
  return getKey(previous) !== getKey(screen);
}

class ScreenView {
  words = createElement("div", "dt-screen-words");
  figure = createElement("div", "dt-screen-figure");
  root = createElement("section", "dt-screen", this.words, this.figure);
  /** @type {(message: ScreenMessage) => void} */
  send = () => {};
  /** @type {Screen | null} */
  #screen = null;
  /** @type {PaintDetail} */
  #paint = { step: 0, readouts: {} };
  #isFocusFromKeyboard = false;
  #equationObserver = new ResizeObserver(() => this.#fitEquations());

  /** @param {string} fontUrl */
  constructor(fontUrl) {
    const { root, words } = this;
    const font = new FontFace("D-TRUST Math", `url("${fontUrl}")`);
    document.fonts.add(font);
    font.load().then(() => this.#fitText(), reportError);
    root.dataset.testid = "dtrust-screen";
    words.ariaLive = "polite";

    words.addEventListener("click", (event) => this.#handleClick(event));
    for (const type of ["pointerover", "pointerleave"]) {
      words.addEventListener(type, ({ target }) => {
        const key = /** @type {Element} */ (target).closest(".dt-term")?.getAttribute("data-key");
        this.#highlightTerms(key ?? "");
        this.#highlightMarks(key ?? "");
      });
    }
    root.addEventListener("dt-hover", (event) => {
      this.#highlightTerms(/** @type {CustomEvent} */ (event).detail.key);
    });
    root.addEventListener("dt-paint", (event) => {
      this.#paint = /** @type {CustomEvent} */ (event).detail;
      this.#updateValues();
    });
    addEventListener("pointerdown", () => (this.#isFocusFromKeyboard = false), true);
    addEventListener("keydown", (event) => root.isConnected && this.#handleKey(event), true);
    addEventListener("resize", () => this.#fitText());
    document.addEventListener("fullscreenchange", () => {
      if (!document.fullscreenElement) this.setPresenting(false);
    });
  }

  get isPresenting() {
    return this.root.classList.contains("dt-screen-presenting");
  }

  /** @param {boolean} isPresenting */
  setPresenting(isPresenting) {
    if (isPresenting === this.isPresenting) return;
    this.root.classList.toggle("dt-screen-presenting", isPresenting);
    // An iframe may not be allowed the full screen; the screen then fills the iframe.
    if (isPresenting) document.documentElement.requestFullscreen?.().catch(() => {});
    else if (document.fullscreenElement) document.exitFullscreen();
    if (isPresenting) this.#getTextBox()?.focus({ preventScroll: true });
    this.#isFocusFromKeyboard = false;
    this.#updateValues();
    this.#fitText();
  }

  /**
   * Size the figure for `screen`, before the player is mounted.
   * @param {Screen} screen
   */
  setLayout({ layout, aspect }) {
    this.root.dataset.layout = layout;
    this.root.style.setProperty("--aspect", String(aspect));
    if (!this.isPresenting) this.#measureTop();
  }

  /** @param {Screen} screen */
  setText(screen) {
    const { words } = this;
    const previous = this.#screen;
    this.#screen = screen;
    this.root.dataset.slide = screen.id;
    const saveMenu = this.root.querySelector(".dt-save");
    if (screen.html !== previous?.html) {
      const focused = words.contains(document.activeElement) ? document.activeElement : null;
      words.innerHTML = screen.html;
      const selector = `[data-action="${focused?.getAttribute("data-action")}"]`;
      const successor = words.querySelector(selector) ?? this.#getTextBox();
      if (focused) /** @type {HTMLElement} */ (successor).focus({ preventScroll: true });
      this.#highlightMarks("");
      this.#equationObserver.disconnect();
      for (const math of words.querySelectorAll("math")) this.#equationObserver.observe(math);
    }
    if (saveMenu) this.#positionSaveMenu(saveMenu, screen);
    if (previous && needsScrollReset(previous, screen)) {
      for (let node = this.root.parentElement; node; node = node.parentElement) node.scrollTop = 0;
    }
    this.#updateValues();
    this.#fitText();
  }

  #getTextBox() {
    return /** @type {HTMLElement | null} */ (this.words.querySelector(".dt-screen-text"));
  }

  /**
   * Move the player's menu into the header, as a figure has no toolbar.
   * @param {Element} menu
   * @param {Screen} screen
   */
  #positionSaveMenu(menu, { layout }) {
    const header = this.words.querySelector("header");
    const hasFigure = layout === "beside" || layout === "below";
    if (hasFigure && menu.parentNode !== header) header?.querySelector("button")?.before(menu);
    if (!hasFigure) this.figure.querySelector(".dt-tools")?.append(menu);
  }

  /** Fill in the live values and the link's step, and warn if the text no longer applies. */
  #updateValues() {
    if (!this.#screen) return;
    const { step, readouts } = this.#paint;
    for (const node of this.words.querySelectorAll("[data-readout]")) {
      setText(node, readouts[node.getAttribute("data-readout") ?? ""] ?? "?");
    }
    const hasChanged = this.#screen.has_changed_settings || (this.#screen.step ?? step) !== step;
    this.root.classList.toggle("dt-changed", hasChanged && this.#screen.layout !== "closing");
    const presentButton = this.words.querySelector("[data-action=present]");
    if (presentButton) setText(presentButton, this.isPresenting ? "Exit" : "Present");
    const link = this.words.querySelector("a[data-action=explore]");
    const canStep = this.#screen.layout === "page" || this.figure.querySelector(".dt-has-scrubber");
    if (!(link instanceof HTMLAnchorElement && canStep)) return;
    const url = new URL(link.href);
    url.searchParams.set("step", String(step));
    if (link.href !== url.href) link.href = url.href;
  }

  /** Tell the style sheet how much of the window is above the screen. */
  #measureTop() {
    let top = this.root.getBoundingClientRect().top;
    for (let node = this.root.parentElement; node; node = node.parentElement) top += node.scrollTop;
    this.root.style.setProperty("--top", `${Math.ceil(top)}px`);
  }

  /** Reduce the font size until the text fits its box, where that has a fixed height. */
  #fitText() {
    const text = this.#getTextBox();
    if (!text || !this.root.isConnected) return;
    if (!this.isPresenting) this.#measureTop();
    for (let scale = 1; scale >= MIN_TEXT_SCALE; scale -= TEXT_SCALE_STEP) {
      text.style.fontSize = `${scale}em`;
      if (text.scrollHeight <= text.clientHeight + 1) break;
    }
    this.#fitEquations();
  }

  /** Scale down each formula that is wider than its column. A transform needs no new layout. */
  #fitEquations() {
    for (const math of this.words.querySelectorAll("math")) {
      const width = math.closest("div, p, li")?.clientWidth ?? 0;
      math.style.scale = "";
      const scale = width / math.getBoundingClientRect().width;
      if (width && scale < 1) math.style.scale = String(scale);
    }
  }

  /** @param {string} key */
  #highlightTerms(key) {
    for (const term of this.words.querySelectorAll(".dt-term")) {
      term.classList.toggle("dt-highlighted", term.getAttribute("data-key") === key);
    }
  }

  /** @param {string} key */
  #highlightMarks(key) {
    const event = new CustomEvent("dt-highlight", { detail: { key } });
    this.figure.firstElementChild?.dispatchEvent(event);
  }

  /** @param {MouseEvent} event */
  #handleClick(event) {
    const control = /** @type {Element} */ (event.target).closest("[data-action]");
    const action = control?.getAttribute("data-action");
    if (!action || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (event.detail === 2) return; // a double click acts once
    if (action === "present") return this.setPresenting(!this.isPresenting);
    if (action === "reset") {
      const url = new URL(location.href);
      url.searchParams.delete("step");
      history.replaceState(history.state, "", url);
    }
    this.send({ action, id: this.#screen?.id, url: control?.getAttribute("href") ?? "" });
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const { key, target } = event;
    if (key === "Tab") this.#isFocusFromKeyboard = true;
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (hasModifier || !(target instanceof Element) || target.matches(TEXT_FIELDS)) return;
    const togglesPresenting = key === "p" || key === "P" || (key === "Escape" && this.isPresenting);
    if (!togglesPresenting && !this.#isNavigationKey(event, target)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat) return;
    if (togglesPresenting) this.setPresenting(!this.isPresenting);
    else this.send({ action: KEY_ACTIONS[key] });
  }

  /**
   * Return whether the key moves through the lesson, rather than the focused control or the page.
   * A clicker must still work after the presenter has dragged a slider.
   * @param {KeyboardEvent} event
   * @param {Element} target
   */
  #isNavigationKey({ key, shiftKey }, target) {
    if (!(key in KEY_ACTIONS) || shiftKey) return false;
    if (this.isPresenting && (key.startsWith("Page") || !this.#isFocusFromKeyboard)) return true;
    if (!this.isPresenting && this.#screen?.layout === "page") return false;
    if (key.startsWith("Page")) return true;
    if (!this.isPresenting && (key === "ArrowUp" || key === "ArrowDown")) return false;
    const isOnControl = key === " " && target.matches("button, a, input, summary");
    return !isOnControl && !target.matches(".dt-player *, .dt-has-scrubber");
  }
}

/** @type {ScreenView | undefined} */
let view;

/**
 * Show `screen` in `parent`. Its text is replaced in the frame in which its figure is painted.
 * @param {Element} parent
 * @param {Screen} screen
 * @param {(parent: HTMLElement) => Promise<unknown>} mountPlayer
 * @param {(message: ScreenMessage, playerParent: HTMLElement) => void} send
 */
export async function showScreen(parent, screen, mountPlayer, send) {
  view ??= new ScreenView(screen.font_url);
  const { root, figure } = view;
  if (root.parentNode !== parent) {
    figure.replaceChildren(); // so that the player also starts afresh
    parent.append(root);
  }
  view.send = (message) => send(message, figure);
  view.setLayout(screen);
  await mountPlayer(figure);
  view.setText(screen);
}

/**
 * Stop presenting if the screen is in `parent`, which is leaving the page, and no lesson follows.
 * Streamlit may also replace `parent` between two screens.
 * @param {Element} parent
 * @returns {Element} the element that holds the player
 */
export function hideScreen(parent) {
  if (view?.root.parentNode !== parent) return parent;
  if (!new URLSearchParams(location.search).has("lesson")) view.setPresenting(false);
  return view.figure;
}
