// The More button, which shows a page's secondary controls, charts and caption text.

import { createElement, setText } from "./dom.js";

/** @import { PlayerOptions } from "./player.js" */

export class Details {
  root = createElement("div", "dt-details");
  #button = createElement("button");
  #style = createElement("style");
  #isOpen = false;
  #wasRequested = false;

  /** @param {() => void} onToggle */
  constructor(onToggle) {
    this.root.append(this.#button, this.#style);
    this.#button.onclick = () => {
      this.#setOpen(!this.#isOpen);
      onToggle();
    };
  }

  /** Whether there are details, and they are hidden. */
  get isCollapsed() {
    return !this.root.hidden && !this.#isOpen;
  }

  /**
   * Only a change of `opens_details` to true opens them, so that the user can close them again.
   * @param {PlayerOptions} options
   */
  show({ detail_keys = [], opens_details = false }) {
    const selectors = [".dt-detail", ...detail_keys.map((key) => `[data-key="${key}"]`)];
    setText(this.#style, `.dt-collapsed :is(${selectors.join()}) { display: none !important; }`);
    this.root.hidden = !detail_keys.length;
    this.#setOpen(this.#isOpen || (opens_details && !this.#wasRequested));
    this.#wasRequested = opens_details;
  }

  /** @param {boolean} isOpen */
  #setOpen(isOpen) {
    this.#isOpen = isOpen;
    this.#button.ariaExpanded = String(isOpen);
    setText(this.#button, isOpen ? "Less" : "More");
    this.root.closest(".dt-player")?.classList.toggle("dt-collapsed", this.isCollapsed);
  }
}
