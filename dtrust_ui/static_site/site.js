// A published page: it looks up the precomputed animation that the URL selects, and fetches it.

import { blockDoublePresses } from "./double_press.js";
import { mount } from "./player.js";
import { showScreen } from "./screen.js";

/** @import { ControlSpec } from "./controls.js" */
/** @import { SendEvents } from "./event_queue.js" */
/** @import { PlayerOptions } from "./player.js" */
/** @import { Screen, ScreenMessage } from "./screen.js" */
/**
 * @typedef {object} Grid every combination of its controls' values; the last varies fastest
 * @property {string} name
 * @property {string} label
 * @property {ControlSpec[]} controls at their initial values
 * @property {number} first_index into `Manifest.animations`
 */
/**
 * @typedef {object} Slide
 * @property {Partial<PlayerOptions> & {screen: Screen}} options
 * @property {Grid} grid
 * @property {string} state_id equal for the slides that share their settings and their step
 * @property {string[]} visible_keys
 * @property {string[]} holds_for
 * @property {Record<string, string>} urls by action
 */
/**
 * @typedef {object} Manifest built by documents.py
 * @property {string[]} animations the digest that names each file
 * @property {Grid[]} grids on a demo's page, as are the next four
 * @property {number} listed_count of the grids that the menu always offers
 * @property {string} menu_key
 * @property {number} step
 * @property {string[]} detail_keys
 * @property {Slide[]} slides on a lesson's page, as is the next
 * @property {Record<string, number>} slide_indices by URL fragment
 */

const FETCH_ERROR = "That run could not be fetched. Check your connection, or reload the page.";
const container = /** @type {HTMLElement} */ (document.getElementById("player"));
const status = /** @type {HTMLElement} */ (document.getElementById("status"));
/** @type {Map<string, Promise<Uint8Array<ArrayBuffer> | undefined>>} */
const downloads = new Map();
let requestCount = 0;

/** @param {string} filename */
const getAssetUrl = (filename) => new URL(filename, import.meta.url).href;

/**
 * @param {Document} page
 * @returns {Manifest}
 */
const parseManifest = (page) => JSON.parse(page.getElementById("manifest")?.textContent ?? "");

/**
 * Return the content of `url`, or undefined if it fails. Only a success is cached.
 * @param {string} url
 */
function fetchBytes(url) {
  const download = async () => {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  };
  const bytes = downloads.get(url) ?? download().catch(() => void downloads.delete(url));
  downloads.set(url, bytes);
  return bytes;
}

/** @param {string} digest */
const fetchAnimation = (digest) => fetchBytes(getAssetUrl(`${digest}.bin`));

/**
 * Return what `download` gives, or undefined if that fails or a later call supersedes this one.
 * @template T
 * @param {Promise<T | undefined>} download
 */
async function waitForLatest(download) {
  const requestNumber = ++requestCount;
  container.ariaBusy = "true";
  const content = await download;
  if (requestNumber !== requestCount) return undefined;
  container.ariaBusy = String(!content);
  Object.assign(status, { hidden: Boolean(content), textContent: content ? "" : FETCH_ERROR });
  return content;
}

/**
 * @param {HTMLElement} parent
 * @param {string} run the animation's digest
 * @param {Uint8Array<ArrayBuffer>} payload
 * @param {Partial<PlayerOptions>} options
 * @param {SendEvents} [send]
 */
function mountPlayer(parent, run, payload, options, send) {
  const defaults = { key: "site", run, step: 0, cue: "", link: null };
  return mount(parent, [{ ...defaults, ...options }, payload], send);
}

/**
 * Return the controls of `grid` at `texts`, and the index of that animation.
 * A control whose text is missing or was not precomputed is at its initial value.
 * @param {Grid} grid
 * @param {Record<string, string>} texts by control key
 */
function findAnimation(grid, texts) {
  const controls = grid.controls.map((control) =>
    control.texts.includes(texts[control.key]) ? { ...control, text: texts[control.key] } : control,
  );
  const offset = controls.reduce(
    (index, { texts, text }) => index * texts.length + texts.indexOf(text),
    0,
  );
  return { controls, index: grid.first_index + offset };
}

/**
 * Return the values that `events` set, by control key, and the id that acknowledges them.
 * @param {Parameters<SendEvents>[0]} events
 * @returns {[Record<string, string>, number | undefined]}
 */
function mergeEvents(events) {
  return [Object.assign({}, ...events.map(({ values }) => values)), events.at(-1)?.id];
}

/**
 * Fetch the animations to which the control or the handle under the pointer can lead.
 * @param {Manifest} manifest
 * @param {Grid} grid
 * @param {Record<string, string>} texts
 * @param {EventTarget | null} target
 */
function prefetchAnimations(manifest, grid, texts, target) {
  const element = /** @type {Element} */ (target);
  const key = element.closest(".dt-slider")?.getAttribute("data-key");
  const isOnPanels = element.closest(".dt-panels");
  for (const control of findAnimation(grid, texts).controls) {
    if (isOnPanels ? !control.is_hidden : control.key !== key) continue;
    // A hidden slider belongs to a figure's handle, and a figure's animations are small.
    const radius = control.is_hidden || manifest.slides ? Infinity : 1;
    for (const [index, text] of control.texts.entries()) {
      if (Math.abs(index - control.texts.indexOf(control.text)) > radius) continue;
      const other = findAnimation(grid, { ...texts, [control.key]: text });
      fetchAnimation(manifest.animations[other.index]);
    }
  }
}

/** @param {Manifest} manifest */
function runDemoPage(manifest) {
  const { grids, menu_key: menuKey } = manifest;
  const readUrl = () => Object.fromEntries(new URLSearchParams(location.search));
  /** @param {Record<string, string>} texts */
  const findGrid = (texts) => grids.find(({ name }) => name === texts[menuKey]) ?? grids[0];
  let texts = readUrl();

  /**
   * @param {Grid} grid
   * @returns {ControlSpec}
   */
  function buildMenu(grid) {
    const offered = grids.filter((each, index) => each === grid || index < manifest.listed_count);
    return {
      kind: "menu",
      key: menuKey,
      is_hidden: false,
      symbol: "",
      meaning: menuKey === "data" ? "Data set" : "Settings",
      help: "",
      texts: offered.map(({ name }) => name),
      labels: offered.map(({ label }) => label),
      text: grid.name,
    };
  }

  function showUrlErrors() {
    const controls = [buildMenu(findGrid(texts)), ...findGrid(texts).controls];
    const errors = Object.entries(texts).flatMap(([key, text]) => {
      const control = controls.find((each) => each.key === key);
      if (key === "step") return /^\d{1,5}$/.test(text) ? [] : `'step' cannot be '${text}'.`;
      if (!control) return `'${key}' is not a setting here, so it is ignored.`;
      if (control.texts.includes(text)) return [];
      const values = control.texts.join(", ");
      return `'${key}' cannot be '${text}', so it is at its default. It takes ${values}.`;
    });
    const textContent = errors.map((error) => `In this link, ${error}`).join(" ");
    const alert = /** @type {HTMLElement} */ (document.getElementById("url-errors"));
    Object.assign(alert, { hidden: !errors.length, textContent });
  }

  /** @param {Parameters<SendEvents>[0]} events */
  async function update(events) {
    const [changes, eventId] = mergeEvents(events);
    const changesGrid = findGrid({ ...texts, ...changes }) !== findGrid(texts);
    texts = changesGrid ? { [menuKey]: changes[menuKey] } : { ...texts, ...changes };
    const grid = findGrid(texts);
    const { controls, index } = findAnimation(grid, texts);
    const run = manifest.animations[index];
    const payload = await waitForLatest(fetchAnimation(run));
    if (!payload) return;
    const query = new URLSearchParams(grid === grids[0] ? {} : { [menuKey]: grid.name });
    for (const [index, { key, text }] of controls.entries()) {
      if (text !== grid.controls[index].text) query.set(key, text);
    }
    if ("step" in readUrl()) query.set("step", readUrl().step);
    history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
    const menu = buildMenu(grid);
    const options = {
      controls: menu.texts.length > 1 ? [menu, ...controls] : controls,
      last_event_id: eventId,
      step: manifest.step,
      // A grid varies few controls, so none of them is a detail.
      detail_keys: manifest.detail_keys.filter((key) => !controls.some((each) => each.key === key)),
      syncs_url: true,
      link: { origin: null, query: "" },
    };
    mountPlayer(container, run, payload, options, update);
  }

  container.addEventListener("pointerover", ({ target }) => {
    prefetchAnimations(manifest, findGrid(texts), texts, target);
  });
  showUrlErrors();
  update([]);
}

/** Lessons follow each other within one document, because loading another ends the full screen. */
function runLessons() {
  /** @type {Map<string, {page: Document, manifest: Manifest}>} */
  const lessons = new Map([
    [location.pathname, { page: document, manifest: parseManifest(document) }],
  ]);
  const firstTitle = document.title;
  /** @type {Record<string, string>} the values that the user has set, by control key */
  let texts = {};
  let [stateId, resetCount] = ["", 0];
  /** @type {number | undefined} */
  let lastEventId;

  /** @param {URL | Location} url */
  async function loadSlide({ pathname, hash }) {
    const bytes = lessons.has(pathname) ? undefined : await fetchBytes(pathname);
    if (bytes) {
      const page = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "text/html");
      lessons.set(pathname, { page, manifest: parseManifest(page) });
    }
    const lesson = lessons.get(pathname);
    const index = lesson?.manifest.slide_indices[hash] ?? 0;
    return lesson && { ...lesson, index, slide: lesson.manifest.slides[index] };
  }

  /**
   * @param {URL | Location} url
   * @param {Record<string, string>} changes
   */
  async function loadAnimation(url, changes) {
    const loaded = await loadSlide(url);
    if (!loaded) return undefined;
    const newTexts = { ...(loaded.slide.state_id === stateId ? texts : {}), ...changes };
    const { controls, index } = findAnimation(loaded.slide.grid, newTexts);
    const run = loaded.manifest.animations[index];
    const payload = await fetchAnimation(run);
    return payload && { ...loaded, newTexts, controls, run, payload };
  }

  /** @param {Parameters<SendEvents>[0]} events */
  async function update(events = []) {
    const [changes, eventId] = mergeEvents(events);
    lastEventId = eventId ?? lastEventId;
    const loaded = await waitForLatest(loadAnimation(location, changes));
    if (!loaded) return;
    const { page, manifest, slide, controls, run, payload } = loaded;
    [texts, stateId] = [loaded.newTexts, slide.state_id];
    document.title = page === document ? firstTitle : page.title;
    const screen = {
      ...slide.options.screen,
      html: page.querySelectorAll("template")[loaded.index].innerHTML,
      font_url: getAssetUrl("math.woff2"),
      has_changed_settings: controls.some(
        ({ key, text }, index) =>
          text !== slide.grid.controls[index].text && !slide.holds_for.includes(key),
      ),
    };
    const options = {
      ...slide.options,
      controls: controls.map((each) => ({
        ...each,
        is_hidden: !slide.visible_keys.includes(each.key),
      })),
      cue: `${stateId} ${resetCount}`,
      last_event_id: lastEventId,
      ignores_history: true,
    };
    const mountFigure = (/** @type {HTMLElement} */ parent) =>
      mountPlayer(parent, run, payload, options, update);
    await showScreen(container, screen, mountFigure, handleMessage);
    container.onpointerover = ({ target }) => {
      prefetchAnimations(manifest, { ...slide.grid, controls: options.controls }, texts, target);
    };
    const nextUrl = new URL(slide.urls.next, location.href);
    if (nextUrl.hash) loadAnimation(nextUrl, {});
  }

  /** @param {ScreenMessage} message */
  async function handleMessage({ action, id, url }) {
    const slide = (await loadSlide(location))?.slide;
    if (!slide || (id && id !== slide.options.screen.id)) return;
    const target = action === "explore" ? url : slide.urls[action];
    if (action === "reset") [texts, resetCount] = [{}, resetCount + 1];
    else if (!target) return;
    else if (!target.includes("#"))
      return location.assign(target); // not a lesson
    else history.pushState(null, "", target);
    await update();
  }

  addEventListener("popstate", () => update());
  update();
}

/** @param {Manifest} manifest */
async function runExample({ animations: [run] }) {
  const payload = await waitForLatest(fetchAnimation(run));
  if (payload) mountPlayer(container, run, payload, { autoplay: true });
}

const pageManifest = parseManifest(document);
blockDoublePresses();
if (pageManifest.grids) runDemoPage(pageManifest);
else if (pageManifest.slides) runLessons();
else if (container) runExample(pageManifest);
