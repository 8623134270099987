// The Save menu.

import { createElement, resetCanvas, setText } from "./dom.js";
import { postRequest, readFile } from "./requests.js";
import { drawText, wrapText } from "./text.js";
import { getAtStep } from "./unpack.js";

/** @import { Player } from "./player.js" */

const RETRY_DELAYS_MS = [500, 1000, 2000, 4000]; // a restarted server soon sends a new token
const OBJECT_URL_LIFETIME_MS = 60_000;
const SIZE_LABELS = {
  "": "Default size",
  column: "Paper column",
  page: "Paper page",
  slide: "16:9 slide",
};

/**
 * @param {string} url
 * @param {string} fileName
 */
function downloadUrl(url, fileName) {
  Object.assign(createElement("a"), { href: url, download: fileName }).click();
}

/**
 * Return a PNG of the panels and charts as they are on screen, for a player without a server.
 * @param {Player} player
 */
function captureCanvases({ view, animation, step }) {
  const views = [...view.panels, ...view.charts].filter(({ stage }) => stage.clientWidth);
  const { colours, font } = views[0].layout;
  const [canvas, lineHeight] = [createElement("canvas"), 2 * font.size];
  const width = views.reduce((sum, { layout }) => sum + layout.width + font.size, font.size);
  const height = Math.max(...views.map(({ layout }) => layout.height)) + 2 * lineHeight;
  const [context, style] = [resetCanvas(canvas, width, height, 2), { font, colour: colours.ink }];
  context.fillStyle = colours.paper;
  context.fillRect(0, 0, width, height);
  const source = `${document.title} · ${getAtStep(animation.step_labels, step)}`;
  drawText(context, source, font.size, height - font.size, style);
  for (const panel of views) {
    context.translate(font.size, lineHeight);
    drawText(
      context,
      wrapText(panel.spec.title, font, panel.layout.width)[0],
      0,
      -font.size,
      style,
    );
    panel.draw(context, 2);
    context.translate(panel.layout.width, -lineHeight);
  }
  return canvas.toDataURL();
}

/**
 * @param {string} ariaLabel
 * @param {Record<string, string>} labels by value; "" is the default
 */
function createMenu(ariaLabel, labels) {
  const options = Object.entries(labels).map(([value, label]) => new Option(label, value));
  return Object.assign(createElement("select", "", ...options), { ariaLabel });
}

export class SaveMenu {
  #summary = createElement("summary", "", "Save");
  #list = createElement("div");
  #panelMenu = createMenu("Panel", {});
  #sizeMenu = createMenu("Size", SIZE_LABELS);
  root = createElement("details", "dt-save", this.#summary, this.#list);
  #signature = "";
  #player;

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
    this.#summary.addEventListener("click", () => this.update());
    this.root.addEventListener("keydown", ({ key }) => key === "Escape" && this.#close());
    addEventListener("pointerdown", ({ target }) => {
      this.root.open &&= target instanceof Node && this.root.contains(target);
    });
  }

  /** Rebuild the items if the animation's panels or the server's files have changed. */
  update() {
    const player = this.#player;
    const { files } = player.options;
    const { panels, bar_chart, strip_plot, charts } = player.animation;
    // In the order of `list_plots` in renderers/matplotlib/content.py.
    const plots = [...panels, bar_chart, strip_plot, ...charts].filter((plot) => plot !== null);
    const signature = JSON.stringify([files, plots.map(({ title }) => title)]);
    if (signature === this.#signature) return;
    this.#signature = signature;
    if (!files) {
      const savePicture = () =>
        downloadUrl(captureCanvases(player), `dtrust-step-${player.step}.png`);
      this.#list.replaceChildren(this.#createItem("Picture (PNG)", savePicture));
      return;
    }
    this.#panelMenu.hidden = plots.length < 2;
    this.#panelMenu.replaceChildren(
      new Option("Whole figure", ""),
      ...plots.map(({ title }, index) => new Option(title || `Panel ${index + 1}`, `${index + 1}`)),
    );
    this.#list.replaceChildren(
      this.#panelMenu,
      this.#sizeMenu,
      ...Object.entries(files).map(([label, name]) =>
        this.#createItem(label, () => this.#saveFile(name)),
      ),
    );
  }

  /**
   * @param {string} label
   * @param {() => void} save
   */
  #createItem(label, save) {
    const onclick = () => {
      this.#close();
      save();
    };
    return Object.assign(createElement("button", "", label), { type: "button", onclick });
  }

  #close() {
    this.root.open = false;
    this.#summary.focus({ preventScroll: true });
  }

  /** @param {string} file */
  async #saveFile(file) {
    const player = this.#player;
    const [panel, size] = [this.#panelMenu.value || undefined, this.#sizeMenu.value || undefined];
    const [step, zoom] = [player.step, player.zoom.range];
    const fetchFile = () => {
      const events = player.events.getPendingChanges();
      return postRequest(player.options.token ?? "", { file, step, panel, size, zoom, events });
    };
    this.root.ariaBusy = "true";
    let result = await fetchFile();
    for (const delay of RETRY_DELAYS_MS) {
      if (!result.isTemporary) break;
      await new Promise((resolve) => setTimeout(resolve, delay));
      result = await fetchFile();
    }
    /** @param {number} percent */
    const showProgress = (percent) => setText(this.#summary, `Saving ${percent}%`);
    const content =
      result.response && (await readFile(result.response, showProgress).catch(() => null));
    this.root.ariaBusy = "false";
    setText(this.#summary, "Save");
    if (!content?.blob) {
      alert(
        `The file was not saved: ${content?.error ?? result.error ?? "the connection was lost"}.`,
      );
      return;
    }
    const url = URL.createObjectURL(content.blob);
    downloadUrl(url, file);
    setTimeout(() => URL.revokeObjectURL(url), OBJECT_URL_LIFETIME_MS);
  }
}
