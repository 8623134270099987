// Copies a link to the current settings and step.

import { createElement } from "./dom.js";

/** @import { Player } from "./player.js" */
/**
 * @typedef {object} LinkOptions
 * @property {string | null} origin null for the browser's own
 * @property {string} query parameters to add to the page's
 * @property {string[]} [omitted_keys] parameters of the page that are not shared
 * @property {string} [initial_query] the settings that apply while the page's URL names none
 */

export class ShareLink {
  /** The link is also shown, because a page on plain HTTP may be denied the clipboard. */
  root = Object.assign(createElement("input", "dt-link"), {
    readOnly: true,
    hidden: true,
    ariaLabel: "Link",
  });
  #player;

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
    this.root.onblur = () => (this.root.hidden = true);
  }

  copy() {
    Object.assign(this.root, { value: this.#buildUrl(), hidden: false });
    this.root.focus();
    this.root.select();
    document.execCommand("copy");
  }

  /** Copy again if the link is shown, and input that preceded it has since changed the URL. */
  refresh() {
    if (!this.root.hidden && this.root.value !== this.#buildUrl()) this.copy();
  }

  /** The page's URL changes before a run is computed, and the pending events even earlier. */
  #buildUrl() {
    const { options, events, step } = this.#player;
    const { origin, query, omitted_keys = [], initial_query } = options.link ?? {};
    const pendingValues = Object.entries(events.getPendingValues());
    const parameters = new URLSearchParams(query);
    for (const [key, text] of [
      ...new URLSearchParams(pendingValues.length ? initial_query : ""),
      ...new URLSearchParams(location.search),
      ...pendingValues,
    ]) {
      if (!omitted_keys.includes(key) && key !== "step") parameters.set(key, text);
    }
    parameters.set("step", String(step));
    return new URL(`${location.pathname}?${parameters}`, origin ?? location.href).href;
  }
}
