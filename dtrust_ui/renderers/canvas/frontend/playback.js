// The playback clock. At low speeds it plays a step as three substeps: ask, answer and retrain.

/** @import { Player } from "./player.js" */
/** @import { PaintState } from "./view.js" */

export const MAX_SUBSTEP_SPEED = 1; // steps per second
const NEXT_SUBSTEP = /** @type {const} */ ({ ask: "answer", answer: "retrain", retrain: "ask" });
const REPLAY_DELAY_MS = 2500;
const HALF_FRAME_MS = 8;

export class Playback {
  /** In steps per second. */
  speed = 4;
  isPlaying = false;
  /** @type {PaintState["substep"]} */
  substep = "ask";
  /** Whether the current step was reached from the one before it. */
  hasAdvanced = false;
  #frameRequest = 0;
  #lastMoveTime = 0;
  #player;

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
  }

  get playsSubsteps() {
    return this.speed <= MAX_SUBSTEP_SPEED && "answer" in this.#player.animation.substep_captions;
  }

  /** Whether lines are also drawn as at the previous step, which needs time to compare them. */
  get showsPrevious() {
    const isSlow = !this.isPlaying || this.playsSubsteps;
    return this.hasAdvanced && isSlow && !this.#player.previews.current;
  }

  stop() {
    cancelAnimationFrame(this.#frameRequest);
    [this.isPlaying, this.substep] = [false, "ask"];
  }

  /**
   * Play or pause, and repaint.
   * @param {boolean} isPlaying
   * @param {boolean} rewinds whether to start again from the last step
   */
  setPlaying(isPlaying, rewinds = true) {
    const player = this.#player;
    if (isPlaying && rewinds && player.step === player.lastStep) {
      [player.requestedStep, this.hasAdvanced] = [0, false];
    }
    this.stop();
    this.isPlaying = isPlaying && player.lastStep > 0;
    this.#lastMoveTime = performance.now();
    if (this.isPlaying) this.#frameRequest = requestAnimationFrame((time) => this.#tick(time));
    player.paint();
    player.writeStepToUrl();
  }

  /** @param {number} time */
  #tick(time) {
    const player = this.#player;
    if (!player.root.isConnected) return;
    this.#frameRequest = requestAnimationFrame((nextTime) => this.#tick(nextTime));
    const isFinished = player.step === player.lastStep && this.substep === "ask";
    const { autoplay } = player.options;
    const interval = 1000 / this.speed / (this.playsSubsteps ? 3 : 1);
    const delay = isFinished && autoplay ? REPLAY_DELAY_MS : interval;
    // A preview holds one step only.
    if (time - this.#lastMoveTime < delay - HALF_FRAME_MS || player.isBehindInput) return;
    if (isFinished && !autoplay) {
      this.setPlaying(false);
      return;
    }
    this.#lastMoveTime = time;
    this.substep = this.playsSubsteps && !isFinished ? NEXT_SUBSTEP[this.substep] : "ask";
    if (isFinished || !this.playsSubsteps || this.substep === "retrain") {
      [player.requestedStep, this.hasAdvanced] = [isFinished ? 0 : player.step + 1, !isFinished];
      player.writeStepToUrl();
    }
    player.paint();
  }
}
