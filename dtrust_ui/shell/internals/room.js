// The browser's side of server/room_route.py: it links to the class, and reruns outdated pages.

/** @typedef {{activity_title: string | null, changed_at: Record<string, number>}} RoomState */
/** @typedef {{topics: string[], read_at: number, rerun: () => void}} Watcher */

const ROUTE_PATH = "api/room"; // relative, as every page is directly below the base URL
const RECONNECT_DELAY_MS = 2000;
const MIN_RERUN_INTERVAL_MS = 1000;
const UPDATE_DELAY_MS = 40;
const MIN_IDLE_MS = 300; // the page also seems idle just after an input, and between two queued runs

const isAppIdle = () =>
  document.querySelector(
    "[data-test-connection-state=CONNECTED][data-test-script-state=notRunning]",
  );

class RoomClient {
  /** @type {RoomState} the latest message of the server. */
  #state = { activity_title: null, changed_at: {} };
  /** @type {Map<Element, Watcher>} one for each `rerun_on_change` call, by its element. */
  watchers = new Map();
  link = Object.assign(document.createElement("a"), { className: "room-link", href: "Class" });
  #lastBusyTime = -Infinity;
  #lastRerunTime = -Infinity;
  #timer = 0;

  constructor() {
    for (const type of ["pointerdown", "pointerup", "keydown"]) {
      addEventListener(type, () => (this.#lastBusyTime = performance.now()), true);
    }
    this.#connect();
  }

  #connect() {
    const socket = new WebSocket(new URL(ROUTE_PATH, location.href).href.replace("http", "ws"));
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.redirect) return location.replace(message.redirect);
      this.#state = message;
      const title = message.activity_title;
      this.link.textContent = title ? `Back to the class: ${title}` : "";
      this.update();
    };
    socket.onclose = () =>
      setTimeout(() => this.#connect(), RECONNECT_DELAY_MS * (1 + Math.random()));
  }

  /** Act only between script runs, or the result of an earlier one could restore its URL. */
  update() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (!isAppIdle()) this.#lastBusyTime = performance.now();
      if (performance.now() - this.#lastBusyTime < MIN_IDLE_MS) return this.update();
      this.#rerunIfOutdated();
    }, UPDATE_DELAY_MS);
  }

  /** Retry until a script run reports a later `read_at`, as Streamlit can drop a trigger. */
  #rerunIfOutdated() {
    for (const element of this.watchers.keys())
      if (!element.isConnected) this.watchers.delete(element);
    const outdated = [...this.watchers.values()].find(({ topics, read_at }) =>
      topics.some((topic) => this.#state.changed_at[topic] > read_at),
    );
    if (!outdated) return;
    if (performance.now() - this.#lastRerunTime > MIN_RERUN_INTERVAL_MS) {
      this.#lastRerunTime = performance.now();
      outdated.rerun();
    }
    this.update();
  }
}

/** @type {typeof globalThis & {dtrustRoom?: RoomClient}} outlives each load of this module */
const host = globalThis;

/**
 * @param {object} component
 * @param {Watcher & {redirect?: string}} component.data
 * @param {Element} component.parentElement
 * @param {(name: string, value: boolean) => void} component.setTriggerValue
 */
export default ({ data, parentElement, setTriggerValue }) => {
  if (data.redirect) return location.replace(data.redirect);
  host.dtrustRoom ??= new RoomClient();
  const client = host.dtrustRoom;
  if (data.topics)
    client.watchers.set(parentElement, { ...data, rerun: () => setTriggerValue("room", true) });
  else if (client.link.parentNode !== parentElement) parentElement.append(client.link);
  client.update();
};
