// Fetches and caches previews: the current step, at the position of a dragged slider or handle.
// One request is in flight at a time, and each is for the newest position.

import { postRequest } from "./requests.js";
import { parseAnimations } from "./unpack.js";

/** @import { PlayerEvent, UrlValues } from "./event_queue.js" */
/** @import { Animation } from "./payload" */
/** @import { Player } from "./player.js" */
/** @typedef {Animation & {key: string, step: number}} Preview */
/** @typedef {{key: string, events: PlayerEvent[], includesPointValues: boolean}} Target */

const MAX_CACHED_PREVIEWS = 400;
const [PREFETCH_AHEAD, PREFETCH_BEHIND] = [12, 4]; // slider positions
const MAX_PREFETCH_LATENCY_MS = 400; // a slower prefetch would delay the position that is needed

export class Previews {
  /** @type {Preview | null} drawn instead of the animation, while that is behind the input */
  current = null;
  /** @type {Map<string, Preview | null>} null for settings that the server has rejected */
  #cache = new Map();
  #isFetching = false;
  #latencyMs = 0;
  #needsPointValues = false;
  #player;

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
  }

  /** Call this when the input or the step has changed. It repaints if the preview changes. */
  update() {
    this.#fetchMissing();
    if (this.select()) this.#player.paint();
  }

  /**
   * Set `current` for the input, and return whether it has changed.
   * @param {Preview | null} [fallback] to show unless a nearer one is cached
   */
  select(fallback = this.current) {
    const previous = this.current;
    this.current = this.#player.isBehindInput ? this.#findNearest(fallback) : null;
    return this.current !== previous;
  }

  /** Return the current step with its heatmaps' exact values, or undefined until it is fetched. */
  getPointValues() {
    if (this.#player.isBehindInput) return undefined;
    const preview = this.#cache.get(this.#buildTarget({}, true).key);
    this.#needsPointValues = preview === undefined;
    if (this.#needsPointValues) this.#fetchMissing();
    return preview;
  }

  /**
   * @param {UrlValues} [overrides] of the sliders' values
   * @returns {Target}
   */
  #buildTarget(overrides = {}, includesPointValues = false) {
    const { controls, handles, events } = this.#player;
    const values = { ...controls.getUncommittedValues(), ...overrides };
    const changes = [
      ...events.getPendingChanges(),
      ...(handles.drag ? [{ drag: handles.drag }] : []),
    ];
    // Committing a position does not change its key, so its preview stays until the run arrives.
    const sliderValues = { ...controls.getSliderValues(), ...overrides };
    const otherChanges = changes.filter(
      (change) =>
        !change.values || Object.keys(change.values).some((key) => !(key in sliderValues)),
    );
    const key = this.#buildKey(sliderValues, otherChanges, includesPointValues);
    return { key, events: [...changes, { values }], includesPointValues };
  }

  /**
   * @param {UrlValues} sliderValues
   * @param {PlayerEvent[]} otherChanges
   */
  #buildKey(sliderValues, otherChanges = [], includesPointValues = false) {
    const { options, step, details } = this.#player;
    const flags = [includesPointValues, details.isCollapsed];
    return JSON.stringify([options.context, step, sliderValues, otherChanges, flags]);
  }

  #getAnimationKey() {
    return this.#buildKey(this.#player.controls.getAnimationSliderValues());
  }

  /**
   * Yield the input's target, then those at the active slider's other positions, nearest first.
   * @param {(offset: number) => number} getDistance of a position; beyond 1 it is omitted
   */
  *#iterateTargets(getDistance) {
    yield this.#buildTarget();
    const slider = this.#player.controls.activeSlider;
    if (!slider) return;
    const { spec, index, direction } = slider;
    const positions = spec.texts
      .map((text, other) => ({ text, distance: getDistance((other - index) * direction) }))
      .filter(({ distance }) => distance > 0 && distance <= 1)
      .sort((a, b) => a.distance - b.distance);
    for (const { text } of positions) yield this.#buildTarget({ [spec.key]: text });
  }

  /** @param {Preview | null} fallback */
  #findNearest(fallback) {
    const { animation, step } = this.#player;
    const animationKey = this.#getAnimationKey();
    /** @param {Preview | null | undefined} preview */
    const isUsable = (preview) =>
      preview?.step === step && preview.panels.length === animation.panels.length;
    for (const { key } of this.#iterateTargets((offset) => Math.abs(offset) / PREFETCH_AHEAD)) {
      const preview = this.#cache.get(key);
      if (key === animationKey) return null;
      if (preview && isUsable(preview)) return preview;
    }
    return isUsable(fallback) ? fallback : null;
  }

  /** @returns {Target | undefined} the most urgent preview that is not cached */
  #findMissingTarget() {
    const { controls, events, playback, options, root, view, isDragging } = this.#player;
    // After a release, the whole run has priority.
    if (!options.token || !root.isConnected) return undefined;
    if (!isDragging && (events.pending.length || playback.isPlaying)) return undefined;
    const animationKey = this.#getAnimationKey();
    /** @param {Target} target */
    const isMissing = ({ key }) => key !== animationKey && !this.#cache.has(key);
    if (this.#needsPointValues && view.isHovered && !isDragging) {
      return [this.#buildTarget({}, true)].find(isMissing);
    }
    const prefetches =
      options.prefetches &&
      controls.activeSlider?.isInUse &&
      this.#latencyMs < MAX_PREFETCH_LATENCY_MS;
    if (!prefetches) return [this.#buildTarget()].find(isMissing);
    /** @param {number} offset */
    const getDistance = (offset) => Math.max(offset / PREFETCH_AHEAD, -offset / PREFETCH_BEHIND);
    for (const target of this.#iterateTargets(getDistance)) if (isMissing(target)) return target;
    return undefined;
  }

  async #fetchMissing() {
    const target = !this.#isFetching && this.#findMissingTarget();
    if (!target) return;
    const { options, step, details } = this.#player;
    const { key, events, includesPointValues } = target;
    const startTime = performance.now();
    this.#isFetching = true;
    const request = {
      events,
      step,
      include_point_values: includesPointValues,
      include_details: !details.isCollapsed,
    };
    const { response, isTemporary } = await postRequest(options.token ?? "", request);
    this.#isFetching = false;
    this.#latencyMs = performance.now() - startTime;
    if (isTemporary) return; // the next input or script run retries
    this.#cache.set(key, null);
    this.#fetchMissing(); // first, so that the server works while the browser draws
    const body = await response?.arrayBuffer().catch(() => void this.#cache.delete(key));
    if (!body) return;
    const [animation] = await parseAnimations(new Uint8Array(body));
    const preview = { ...animation, key, step };
    this.#cache.set(key, preview);
    for (const oldKey of [...this.#cache.keys()].slice(0, -MAX_CACHED_PREVIEWS)) {
      this.#cache.delete(oldKey);
    }
    if (includesPointValues) this.#player.view.updateHover();
    else if (this.select(preview)) this.#player.paint();
  }
}
