// Samples that are images: the queries so far, and those that a card names.

import { createElement } from "./dom.js";
import { getFrame } from "./unpack.js";

/** @import { Animation } from "./payload" */

/**
 * Paint each new `<canvas data-image>` under `parent`.
 * @param {Element} parent
 * @param {Animation["images"]} images
 */
export function paintImages(parent, images) {
  if (!images) return;
  for (const canvas of parent.querySelectorAll("canvas")) {
    if (!canvas.matches("[data-image]:not([width])")) continue;
    canvas.width = canvas.height = images.shape[1];
    const image = new ImageData(canvas.width, canvas.height);
    for (const [index, value] of getFrame(images, Number(canvas.dataset.image)).entries()) {
      image.data.set([255 - value, 255 - value, 255 - value, 255], 4 * index);
    }
    canvas.getContext("2d")?.putImageData(image, 0, 0);
  }
}

export class ThumbnailRows {
  root = createElement("div", "dt-shelves");
  /** @type {Animation["thumbnail_rows"]} */
  #rows = [];

  /** @param {(step: number) => void} onStep called with the step of a clicked thumbnail */
  constructor(onStep) {
    this.root.onclick = ({ target }) => {
      if (target instanceof HTMLCanvasElement) onStep(Number(target.dataset.step));
    };
  }

  /**
   * @param {Animation} animation
   * @param {number} step
   */
  paint({ thumbnail_rows, images }, step) {
    if (thumbnail_rows !== this.#rows) {
      this.#rows = thumbnail_rows;
      const nodes = thumbnail_rows.flatMap(({ title, thumbnails }) => {
        const canvases = thumbnails.map(({ image_index, step_index }) => {
          const canvas = Object.assign(createElement("canvas"), {
            title: `Asked at step ${step_index}`,
          });
          Object.assign(canvas.dataset, { image: image_index, step: step_index });
          return canvas;
        });
        return [createElement("b", "", title), createElement("div", "", ...canvases)];
      });
      this.root.replaceChildren(...nodes);
      paintImages(this.root, images);
    }
    for (const canvas of this.root.querySelectorAll("canvas")) {
      // A later thumbnail keeps its space, so that the rows do not grow during playback.
      canvas.style.visibility = Number(canvas.dataset.step) > step ? "hidden" : "";
      canvas.classList.toggle("dt-on", Number(canvas.dataset.step) === step);
    }
  }
}
