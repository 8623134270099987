// The browser's side of server/tab_route.py. It sends the URL and the player's events, and shows
// the content and the URL that come back.

import { createElement, setText } from "./dom.js";
import { mount, unmount } from "./player.js";
import { hideScreen, showScreen } from "./screen.js";

/** @import { SendEvents } from "./event_queue.js" */
/** @import { PlayerOptions } from "./player.js" */
/**
 * @typedef {{id: number, query: string, session_token: string}
 *   | {events: Parameters<SendEvents>[0]} | {nickname: string}} TabRequest the first opens a URL
 */
/**
 * @typedef {object} TabMessage
 * @property {number} request_id of the last request that opened a URL
 * @property {string} [redirect] the URL of another page; such a message has nothing else
 * @property {string} url
 * @property {"push" | "replace" | "update"} history the last stays on the slide, at its step
 * @property {string} error
 * @property {PlayerOptions | null} options for the animation that was received last
 * @property {unknown} [status]
 */
/**
 * @typedef {object} TabHost the page around the player
 * @property {(message: TabMessage) => void} onMessage called once the URL is written
 * @property {(url: string) => void} openPage
 */

const ROUTE_PATH = "api/tab"; // relative, as every page is directly below the base URL
const [MIN_RECONNECT_DELAY_MS, MAX_RECONNECT_DELAY_MS] = [250, 3000];
const TRY_AGAIN_LATER = 1013;
const OFFLINE_MESSAGE = "The dashboard does not answer. Trying again …";

/** Return the location without `step`, which only the player reads and writes. */
function getLocation() {
  const url = new URL(location.href);
  url.searchParams.delete("step");
  return url.pathname + url.search;
}

export class TabSocket {
  /** @type {WebSocket | undefined} */
  #socket;
  #host;
  #alert = Object.assign(createElement("p", "dt-alert"), { role: "alert" });
  #path = location.pathname;
  #closing = new AbortController();
  #reconnectDelayMs = 0;
  #sessionToken;
  #requestId = 0;
  /** The last one that the server was sent, or has set. */
  #location = "";
  #payload = new Uint8Array();
  #playerKey = "";
  /** Part of the player's cue, so that a lesson's reset also restores the step. */
  #lastResetId = 0;
  /** @type {Parameters<SendEvents>[0]} */
  #pendingEvents = [];

  /**
   * @param {Element} parent
   * @param {TabHost} host
   * @param {string} [sessionToken] of the Streamlit session around the player
   */
  constructor(parent, host, sessionToken = "") {
    this.parent = parent;
    this.#host = host;
    this.#sessionToken = sessionToken;
    document.body.append(this.#alert);
    this.#alert.onclick = () => setText(this.#alert, "");
    addEventListener("popstate", () => this.sync(), { signal: this.#closing.signal });
    this.#connect();
  }

  /** Open the browser's URL, if something else has changed it or the session is new. */
  sync(sessionToken = this.#sessionToken) {
    if (getLocation() === this.#location && sessionToken === this.#sessionToken) return;
    this.#sessionToken = sessionToken;
    this.#open();
  }

  /** @param {string} url on this page */
  navigate(url) {
    history.pushState({}, "", url);
    this.#open();
  }

  /** @param {TabRequest} request It is dropped while there is no connection. */
  send(request) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(request));
  }

  close() {
    this.#closing.abort();
    this.#socket?.close();
    this.#alert.remove();
    unmount(hideScreen(this.parent));
  }

  #connect() {
    const url = new URL(`${ROUTE_PATH}?page=${this.#path.split("/").at(-1)}`, location.href);
    const socket = new WebSocket(url.href.replace("http", "ws"));
    const options = { signal: this.#closing.signal };
    this.#socket = Object.assign(socket, { binaryType: "arraybuffer" });
    const handleOpen = () => {
      this.#open();
      if (this.#pendingEvents.length) this.send({ events: this.#pendingEvents });
    };
    socket.addEventListener("open", handleOpen, options);
    socket.addEventListener("message", ({ data }) => this.#receive(data), options);
    socket.addEventListener("close", (event) => this.#reconnect(event), options);
  }

  /** @param {CloseEvent} event */
  #reconnect({ code, reason }) {
    if (code === TRY_AGAIN_LATER) setText(this.#alert, reason);
    else if (this.#reconnectDelayMs) setText(this.#alert, OFFLINE_MESSAGE);
    const delayMs = Math.max(MIN_RECONNECT_DELAY_MS, 2 * this.#reconnectDelayMs);
    this.#reconnectDelayMs = Math.min(delayMs, MAX_RECONNECT_DELAY_MS);
    const retry = async () => {
      // A refused WebSocket gives no reason. If the room has ended, the page asks for a code.
      const response = await fetch(location.href, { method: "HEAD" }).catch(() => null);
      if (response?.status === 403) location.replace("Class");
      else if (!this.#closing.signal.aborted) this.#connect();
    };
    setTimeout(retry, this.#reconnectDelayMs * (1 + Math.random()));
  }

  #open() {
    this.#location = getLocation();
    const request = { id: ++this.#requestId, query: location.search.slice(1) };
    // The dashboard shows its other pages, and the list of lessons, by a script run.
    const isLesson = location.pathname === this.#path && request.query.includes("lesson=");
    if (isLesson || !this.#sessionToken)
      this.send({ ...request, session_token: this.#sessionToken });
  }

  /** @param {string | ArrayBuffer} data */
  #receive(data) {
    this.#reconnectDelayMs = 0;
    if (typeof data !== "string") {
      this.#payload = new Uint8Array(data);
      return;
    }
    const message = /** @type {TabMessage} */ (JSON.parse(data));
    this.sync();
    if (message.request_id !== this.#requestId) return; // it is for a URL that has been left
    if (message.redirect) return this.#host.openPage(message.redirect);
    const url = new URL(message.url, location.href);
    const step = new URLSearchParams(location.search).get("step");
    if (message.history === "update" && step) url.searchParams.set("step", step);
    if (message.history === "push") history.pushState({}, "", url);
    else if (url.href !== location.href) history.replaceState(history.state, "", url);
    this.#location = getLocation();
    setText(this.#alert, message.error);
    this.#host.onMessage(message);
    this.#showContent(message.options);
  }

  /** @param {PlayerOptions | null} options */
  #showContent(options) {
    const { parent } = this;
    if ((options?.key ?? "") !== this.#playerKey) {
      if (this.#playerKey) unmount(hideScreen(parent));
      this.#playerKey = options?.key ?? "";
      parent.replaceChildren();
    }
    if (!options) return;
    const lastEventId = options.last_event_id ?? 0;
    for (const { id, message } of this.#pendingEvents) {
      const { action } = /** @type {{action?: string}} */ (message ?? {});
      if (action === "reset" && id <= lastEventId) this.#lastResetId = id;
    }
    this.#pendingEvents = this.#pendingEvents.filter(({ id }) => id > lastEventId);
    const cue = `${options.cue} ${this.#lastResetId}`;
    const payload = this.#payload;
    /** @param {Element} element */
    const mountPlayer = (element) =>
      mount(element, [{ ...options, cue, ignores_history: true }, payload], (events) => {
        this.#pendingEvents = events;
        this.send({ events });
      });
    if (!options.screen) return mountPlayer(parent);
    return showScreen(parent, options.screen, mountPlayer, (detail, figure) =>
      figure.firstElementChild?.dispatchEvent(new CustomEvent("dt-send", { detail })),
    );
  }
}
