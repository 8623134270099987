// Posts to server/player_route.py.

/** @import { PlayerEvent } from "./event_queue.js" */
/**
 * @typedef {object} PlayerRequest
 * @property {PlayerEvent[]} events to apply to the values of the run that `token` names
 * @property {number} step
 * @property {string} [file] the name of a download; without it, the response is a preview
 * @property {string} [panel] of a figure: the number of its only panel, from 1
 * @property {string} [size] of a figure: a key of `SIZES` in renderers/matplotlib/content.py
 * @property {import("./transform.js").Range | null} [zoom] of a figure's maps
 * @property {boolean} [include_point_values] in a preview
 * @property {boolean} [include_details] in a preview: whether More is open
 */

const ROUTE_PATH = "api/player"; // relative, as every page is directly below the base URL
const PROGRESS_MEDIA_TYPE = "application/x-dtrust-progress";
const [ERROR_TAG, RESULT_TAG] = [0xfe, 0xff];

/**
 * Return the file in `response`, which may be the stream of `_stream_progress` in player_route.py.
 * @param {Response} response
 * @param {(percent: number) => void} onProgress
 * @returns {Promise<{blob?: Blob, error?: string}>}
 */
export async function readFile(response, onProgress) {
  if (!response.body || response.headers.get("Content-Type") !== PROGRESS_MEDIA_TYPE) {
    return { blob: await response.blob() };
  }
  const reader = response.body.getReader();
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const chunks = [];
  for (let { value } = await reader.read(); value; { value } = await reader.read()) {
    const tagIndex = chunks.length ? 0 : value.findIndex((byte) => byte >= ERROR_TAG);
    if (tagIndex < 0) onProgress(value[value.length - 1]);
    else chunks.push(value.subarray(tagIndex));
  }
  const blob = new Blob(chunks).slice(1);
  return chunks[0][0] === RESULT_TAG ? { blob } : { error: await blob.text() };
}

/**
 * Return the response once it begins, or else an error. It is temporary unless the request is invalid.
 * @param {string} token
 * @param {PlayerRequest} request
 * @returns {Promise<{response?: Response, error?: string, isTemporary?: boolean}>}
 */
export async function postRequest(token, request) {
  const headers = { "Content-Type": "application/json", "X-Player-Token": token };
  try {
    const body = JSON.stringify(request);
    const response = await fetch(ROUTE_PATH, { method: "POST", headers, body });
    if (response.ok) return { response };
    if (response.status === 400) return { error: await response.text() };
    if (response.status === 503) return { error: "the dashboard is busy", isTemporary: true };
    return { error: `the dashboard answered with status ${response.status}`, isTemporary: true };
  } catch {
    return { error: "the dashboard did not answer", isTemporary: true };
  }
}
