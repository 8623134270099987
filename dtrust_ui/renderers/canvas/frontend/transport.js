// The row of buttons below the panels.

import { createElement, setText } from "./dom.js";
import { MAX_SUBSTEP_SPEED } from "./playback.js";
import { SaveMenu } from "./save_menu.js";
import { ShareLink } from "./share_link.js";
import { getAtStep } from "./unpack.js";
import { ZOOM_IN_FACTOR } from "./zoom.js";

/** @import { Player } from "./player.js" */

const ICON_PATHS = {
  play: "M7 4v16l13-8z",
  pause: "M6 4h4v16H6zM14 4h4v16h-4z",
  back: "M6 6h2v12H6zM19 6v12l-9-6z",
  forward: "M16 6h2v12h-2zM5 6v12l9-6z",
};
const SPEEDS = [0.2, 0.5, 1, 2, 4, 8, 20, 60]; // steps per second

/**
 * @param {string} label
 * @param {string} title
 * @param {() => void} onclick
 * @param {keyof typeof ICON_PATHS} [icon] replaces the label
 */
function createButton(label, title, onclick, icon) {
  const button = createElement("button", "", label);
  if (icon) button.innerHTML = `<svg viewBox="0 0 24 24"><path d="${ICON_PATHS[icon]}"/></svg>`;
  return Object.assign(button, { type: "button", ariaLabel: label, title, onclick });
}

/** @param {number[]} speeds */
function createSpeedOptions(speeds) {
  return speeds.map((speed) => new Option(`${speed}/s`, String(speed)));
}

export class Transport {
  #scrubber = Object.assign(createElement("input"), { type: "range", min: "0", ariaLabel: "Step" });
  #speedMenu = Object.assign(createElement("select"), {
    ariaLabel: "Speed",
    title: "Steps per second",
  });
  #stepLabel = createElement("span", "dt-position");
  #bookmarks = createElement("span", "dt-marks");
  /** @type {boolean | null} */
  #hasSubsteps = null;
  #player;
  #buttons;
  #timeline;
  #saveMenu;
  #shareLink;

  /** @param {Player} player */
  constructor(player) {
    const { playback, zoom } = player;
    this.#player = player;
    this.#saveMenu = new SaveMenu(player);
    this.#shareLink = new ShareLink(player);
    this.#buttons = {
      back: createButton(
        "Step back",
        "Step back (←)",
        () => player.stepTo(player.step - 1),
        "back",
      ),
      play: createButton(
        "Play",
        "Play or pause (space)",
        () => playback.setPlaying(!playback.isPlaying),
        "play",
      ),
      forward: createButton(
        "Step forward",
        "Step forward (→)",
        () => player.stepTo(player.step + 1),
        "forward",
      ),
      undo: createButton("Undo", "Undo the last drag or click (Ctrl+Z)", () => player.undo()),
      resetZoom: createButton("Reset zoom", "Show everything (0)", () => zoom.setWidth()),
      zoomIn: createButton("Zoom in", "Zoom in (+), or drag a box on the picture", () =>
        zoom.scale(ZOOM_IN_FACTOR),
      ),
      present: createButton("Present", "Fill the screen (P); a clicker steps", () =>
        player.setPresenting(!player.isPresenting),
      ),
      share: createButton("Copy link", "A link to these settings and this step", () =>
        this.#shareLink.copy(),
      ),
    };
    const { back, play, forward, undo, resetZoom, zoomIn, present, share } = this.#buttons;
    [play.className, undo.className] = ["dt-play", "dt-undo"];
    this.#scrubber.oninput = () => player.stepTo(this.#scrubber.valueAsNumber);
    this.#speedMenu.onchange = () => (playback.speed = Number(this.#speedMenu.value));
    const scrubber = createElement("span", "dt-scrubber", this.#scrubber);
    this.#timeline = createElement("div", "dt-time", back, play, forward, scrubber);
    this.#timeline.append(this.#stepLabel, this.#speedMenu, this.#bookmarks);
    this.tools = createElement(
      "div",
      "dt-tools",
      resetZoom,
      zoomIn,
      present,
      share,
      this.#saveMenu.root,
    );
    this.root = createElement(
      "div",
      "dt-transport",
      this.#timeline,
      this.tools,
      this.#shareLink.root,
    );
  }

  /** Update all that depends on the animation. */
  show() {
    const player = this.#player;
    const { bookmarks, bands, substep_captions } = player.animation;
    /** @param {number} step */
    const toPercent = (step) => `${(100 * step) / player.lastStep}%`;
    const stops = bands.map(
      ([start, end]) => `transparent 0 ${toPercent(start)}, var(--band) 0 ${toPercent(end)}, `,
    );
    this.#timeline.style.setProperty(
      "--bands",
      `linear-gradient(to right, ${stops.join("")}transparent 0 100%)`,
    );
    this.#timeline.hidden = !player.lastStep;
    this.#scrubber.max = String(player.lastStep);
    this.#showSpeeds("answer" in substep_captions);
    this.#bookmarks.replaceChildren(
      ...Object.entries(bookmarks).map(([label, step]) =>
        createButton(label, `Go to step ${step} (T)`, () => player.stepTo(step)),
      ),
    );
  }

  /** Update all that depends on the options. */
  showOptions() {
    const { options, animation, root } = this.#player;
    const { undo, share, zoomIn } = this.#buttons;
    const undoParent = options.is_figure ? root : this.tools; // a figure has no tools
    if (undo.parentNode !== undoParent) undoParent.prepend(undo);
    const hasHandles = animation.panels.some(({ handles }) => handles.length);
    undo.hidden = !options.token || !(hasHandles || options.can_undo);
    share.hidden = !options.link;
    zoomIn.hidden = animation.panels.every(({ axes }) => axes);
    if (this.#saveMenu.root.open) this.#saveMenu.update();
    this.#shareLink.refresh();
  }

  paint() {
    const { step, playback, animation, zoom, isPresenting, canUndo } = this.#player;
    const { play, present, resetZoom, undo } = this.#buttons;
    const stepLabel = getAtStep(animation.step_labels, step);
    Object.assign(this.#scrubber, { value: step, ariaValueText: stepLabel });
    setText(this.#stepLabel, stepLabel);
    present.ariaLabel = isPresenting ? "Exit" : "Present";
    setText(present, present.ariaLabel);
    resetZoom.hidden = !zoom.range;
    undo.disabled = !canUndo;
    play.ariaLabel = playback.isPlaying ? "Pause" : "Play";
    play
      .querySelector("path")
      ?.setAttribute("d", ICON_PATHS[playback.isPlaying ? "pause" : "play"]);
  }

  /** @param {boolean} hasSubsteps */
  #showSpeeds(hasSubsteps) {
    if (hasSubsteps === this.#hasSubsteps) return;
    this.#hasSubsteps = hasSubsteps;
    const groups = Map.groupBy(SPEEDS, (speed) =>
      speed <= MAX_SUBSTEP_SPEED ? "As a story" : "Steps",
    );
    const groupElements = [...groups].map(([label, speeds]) =>
      Object.assign(createElement("optgroup", "", ...createSpeedOptions(speeds)), { label }),
    );
    this.#speedMenu.replaceChildren(...(hasSubsteps ? groupElements : createSpeedOptions(SPEEDS)));
    this.#speedMenu.value = String(this.#player.playback.speed);
  }
}
