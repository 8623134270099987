// A narrow screen shows one map at a time: the active one, until another tab is selected.

import { createElement } from "./dom.js";
import { createSymbolNodes } from "./text.js";
import { getAtStep } from "./unpack.js";

/** @import { PanelView } from "./panel.js" */

export class PanelTabs {
  root = createElement("div", "dt-tabs");
  /** @type {number | null} */
  selectedIndex = null;
  #signature = "";

  /** @param {() => void} onSelect */
  constructor(onSelect) {
    this.onSelect = onSelect;
  }

  /** @param {string[]} titles */
  show(titles) {
    if ((this.selectedIndex ?? 0) >= titles.length) this.selectedIndex = null;
    if (JSON.stringify(titles) === this.#signature) return;
    this.#signature = JSON.stringify(titles);
    const buttons = titles.map((title, index) => {
      // Captions refer to two panels as left and right.
      const side =
        titles.length === 2 ? createElement("small", "", index ? " (right)" : " (left)") : "";
      const button = createElement("button", "", ...createSymbolNodes(title), side);
      button.type = "button";
      button.onclick = () => {
        this.selectedIndex = index;
        this.onSelect();
      };
      return button;
    });
    this.root.replaceChildren(...buttons);
  }

  /**
   * @param {PanelView[]} panels
   * @param {number} step
   * @param {boolean} isTabbed
   */
  paint(panels, step, isTabbed) {
    const isActive = panels.map(({ spec }) => Boolean(getAtStep(spec.badges, step)));
    const defaultIndex = isActive.includes(true) ? isActive.lastIndexOf(true) : panels.length - 1;
    for (const [index, panel] of panels.entries()) {
      const isSelected = index === (this.selectedIndex ?? defaultIndex);
      panel.isHidden = isTabbed && !isSelected;
      panel.root.classList.toggle("dt-behind", panel.isHidden);
      this.root.children[index].ariaPressed = String(isSelected);
      this.root.children[index].classList.toggle("dt-on", isActive[index]);
    }
  }
}
