// Keeps the step in the page's URL, so that a reload and Back return to it.

const [MAX_WRITES, PERIOD_MS] = [60, 30_000]; // Safari rejects more than 100 in this period
const THROTTLE_MS = 1000;

/** @param {number | null} step */
function buildUrl(step) {
  const url = new URL(location.href);
  if (step === null) url.searchParams.delete("step");
  else url.searchParams.set("step", String(step));
  return url.href;
}

export class StepUrl {
  /** @type {number[]} */
  #writeTimes = [];
  #path = "";
  #urlWithoutStep = "";
  #timer = 0;

  /** Take the current URL as the animation's. `writeStep` changes no other. */
  bind() {
    [this.#path, this.#urlWithoutStep] = [location.pathname, buildUrl(null)];
  }

  get isCurrentPage() {
    return location.pathname === this.#path;
  }

  readStep() {
    const text = new URLSearchParams(location.search).get("step") ?? "";
    return this.isCurrentPage && /^\d{1,5}$/.test(text) ? Number(text) : null;
  }

  /** @param {number | null} step null removes the parameter */
  writeStep(step) {
    clearTimeout(this.#timer);
    if (buildUrl(null) !== this.#urlWithoutStep || step === this.readStep()) return;
    const now = Date.now();
    const times = this.#writeTimes.filter((time) => now - time < PERIOD_MS);
    const delay = times.length < MAX_WRITES ? 0 : times[times.length - 1] + THROTTLE_MS - now;
    if (delay > 0) {
      this.#timer = setTimeout(() => this.writeStep(step), delay);
      return;
    }
    this.#writeTimes = [...times, now];
    history.replaceState(history.state, "", buildUrl(step));
  }
}
