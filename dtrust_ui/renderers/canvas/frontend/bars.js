// The bars in a card.

import { createElement } from "./dom.js";
import { getAtStep, getFrame } from "./unpack.js";

/** @import { BarChart } from "./payload" */

/**
 * Fill the element `.dt-bars` of `card`, if it has one.
 * @param {Element} card
 * @param {BarChart} chart
 * @param {number} step
 */
export function paintBars(card, chart, step) {
  const [lengths, solidLengths] = [chart.lengths, chart.solid_lengths].map((array) =>
    getFrame(array, step),
  );
  const cells = chart.names.flatMap((name, index) => {
    const bar = createElement("i");
    bar.style.color = `var(--${chart.colours[index]})`;
    bar.style.setProperty("--whole", `${100 * lengths[index]}%`);
    bar.style.setProperty("--solid", `${100 * solidLengths[index]}%`);
    const text = getAtStep(chart.texts, step)?.[index] ?? "";
    return [createElement("span", "", name), bar, createElement("span", "", text)];
  });
  card.querySelector(".dt-bars")?.replaceChildren(...cells);
}
