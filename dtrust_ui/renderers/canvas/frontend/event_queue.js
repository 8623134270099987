// Delivers the user's input to the page exactly once, in order. Streamlit can drop or overwrite a
// message, so each one repeats all events that the server has not acknowledged.

/** @import { Point } from "./transform.js" */
/** @typedef {Record<string, string>} UrlValues the URL value of each control, by key */
/** @typedef {{key: string, point_index: number, xy: Point}} Drag */
/**
 * @typedef {object} PlayerEvent It has one of the first five properties.
 * @property {UrlValues} [values]
 * @property {{path: Point[], view_width: number}} [gesture] a click or a stroke on a panel
 * @property {Drag} [drag] of a handle that sets no sliders
 * @property {true} [undo]
 * @property {unknown} [message] the detail of a `dt-send` event
 * @property {boolean} [is_undoable]
 */
/** @typedef {(events: (PlayerEvent & {id: number})[]) => void} SendEvents */

const RETRY_DELAY_MS = 3000;

// Ids increase over all players, and over reloads, because the server stores only the last one.
let lastEventId = Date.now();

export class EventQueue {
  /** @type {(PlayerEvent & {id: number})[]} */
  pending = [];
  /** @type {SendEvents | null | undefined} absent if nothing receives events */
  send;
  #retryTimer = 0;

  /** @param {PlayerEvent} event */
  push(event) {
    if (!this.send) return;
    this.pending = [...this.pending, { ...event, id: ++lastEventId }];
    this.#sendPending(RETRY_DELAY_MS);
  }

  /** Drop the events up to `eventId`. */
  acknowledge(eventId = Infinity) {
    this.pending = this.pending.filter(({ id }) => id > eventId);
    if (!this.pending.length) clearTimeout(this.#retryTimer);
  }

  /** @returns {UrlValues} what the pending events set */
  getPendingValues() {
    return Object.assign({}, ...this.pending.map(({ values }) => values));
  }

  /** @returns {PlayerEvent[]} the pending events that the player's route can apply */
  getPendingChanges() {
    return this.pending.flatMap(({ values, gesture, drag }) =>
      values || gesture || drag ? { values, gesture, drag } : [],
    );
  }

  /** @param {number} retryDelayMs */
  #sendPending(retryDelayMs) {
    clearTimeout(this.#retryTimer);
    this.#retryTimer = setTimeout(() => this.#sendPending(2 * retryDelayMs), retryDelayMs);
    this.send?.(this.pending);
  }
}
