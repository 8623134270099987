// The player on a Streamlit page. The loader scripts in player_component.py queue their calls.

import { mount, parseEnvelope, unmount } from "./player.js";
import { TabSocket } from "./tab_socket.js";

/** @import { SendEvents } from "./event_queue.js" */
/** @import { TabHost } from "./tab_socket.js" */

/** @type {TabSocket | undefined} */
let socket;

/** Make Streamlit run the page's script for the browser's URL. */
const requestScriptRun = () => dispatchEvent(new PopStateEvent("popstate"));

/** @returns {TabHost} which needs a script run only for the toolbar of a whole-page screen */
function createHost() {
  let previous = { url: "", hasToolbar: false };
  return {
    onMessage({ url, options }) {
      const hasToolbar = options?.screen?.layout === "page";
      const isNewUrl = previous.url && url !== previous.url;
      if (isNewUrl && (hasToolbar || previous.hasToolbar)) requestScriptRun();
      previous = { url, hasToolbar };
    },
    openPage(url) {
      if (url === "Class") return location.replace(url); // the room has ended
      history.pushState({}, "", url);
      requestScriptRun();
    },
  };
}

const API = {
  /**
   * @param {Element} parent
   * @param {Uint8Array<ArrayBuffer>} envelope
   * @param {SendEvents} send
   */
  mount: (parent, envelope, send) => mount(parent, parseEnvelope(envelope), send),
  unmount,
  /**
   * @param {Element} parent
   * @param {string} sessionToken
   */
  connect(parent, sessionToken) {
    if (socket?.parent === parent) return socket.sync(sessionToken);
    socket?.close();
    socket = new TabSocket(parent, createHost(), sessionToken);
  },
  /** @param {Element} parent */
  disconnect(parent) {
    if (socket?.parent !== parent) return;
    socket.close();
    socket = undefined;
  },
};
/** @typedef {(api: typeof API) => void} Task */

export default () => {
  const globals = /** @type {{dtrustQueue?: Task[] | {push: (task: Task) => void}}} */ (window);
  const tasks = globals.dtrustQueue ?? [];
  if (!Array.isArray(tasks)) return; // an earlier page has loaded the player
  globals.dtrustQueue = { push: (/** @type {Task} */ task) => task(API) };
  for (const task of tasks) task(API);
};
