// Fits panels of different aspects into a box, as large as possible.

import { computeMargins, TOP_MARGIN } from "./axes.js";
import { getAspect, hasEqualScales } from "./panel.js";
import { clamp } from "./transform.js";

/** @import { Panel } from "./payload" */
/** @import { Font } from "./text.js" */
/** @import { Box } from "./transform.js" */
/** @typedef {{aspect: number, isRigid: boolean, extraWidth: number, extraHeight: number}} Item */

// The factors by which a plot can be narrower or wider than its preferred aspect.
const [MAX_SQUEEZE, MAX_STRETCH] = [1.35, 1.7];
const TITLE_HEIGHT = 1.6; // em
const COLOURBAR_HEIGHT = 3; // em

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * Yield every split of `items` into consecutive rows.
 * @param {Item[]} items
 * @returns {Generator<Item[][]>}
 */
function* generateRows(items) {
  yield [items];
  for (let count = items.length - 1; count > 0; count--) {
    for (const rest of generateRows(items.slice(count))) yield [items.slice(0, count), ...rest];
  }
}

/**
 * Return each item's box, and the size of the data areas, which weights small ones most.
 * @param {Item[][]} rows
 * @param {number} width
 * @param {number} height
 * @param {number} gap
 */
function arrangeRows(rows, width, height, gap) {
  const measures = rows.map((row) => {
    const freeWidth = Math.max(width - sum(row.map((item) => item.extraWidth + gap)) + gap, 1);
    const minAspects = row.map(({ aspect, isRigid }) => aspect / (isRigid ? 1 : MAX_SQUEEZE));
    const extraHeight = Math.max(...row.map((item) => item.extraHeight));
    return { row, freeWidth, extraHeight, maxHeight: freeWidth / sum(minAspects) };
  });
  const freeHeight = Math.max(
    height - sum(measures.map((each) => each.extraHeight + gap / 2)) + gap / 2,
    1,
  );
  // Rows share the height equally, except those that their width limits to less.
  const maxHeights = measures.map((each) => each.maxHeight).sort((first, second) => first - second);
  const heightLimit = Math.max(
    ...maxHeights.map(
      (_, index) => (freeHeight - sum(maxHeights.slice(0, index))) / (rows.length - index),
    ),
  );
  let top = (freeHeight - sum(maxHeights.map((each) => Math.min(each, heightLimit)))) / 2;
  /** @type {Box[]} */
  const boxes = [];
  /** @type {number[]} */
  const logSizes = [];
  for (const { row, freeWidth, extraHeight, maxHeight } of measures) {
    const dataHeight = Math.min(maxHeight, heightLimit);
    const [rigidWidth, flexibleWidth] = [true, false].map((isRigid) =>
      sum(row.map((item) => (item.isRigid === isRigid ? item.aspect * dataHeight : 0))),
    );
    const stretch = flexibleWidth
      ? Math.min((freeWidth - rigidWidth) / flexibleWidth, MAX_STRETCH)
      : 1;
    let left = (freeWidth - rigidWidth - stretch * flexibleWidth) / 2;
    for (const { aspect, isRigid, extraWidth, extraHeight } of row) {
      const dataWidth = aspect * dataHeight * (isRigid ? 1 : stretch);
      boxes.push([left, top, dataWidth + extraWidth, dataHeight + extraHeight]);
      logSizes.push(Math.log(dataWidth * dataHeight) / 2);
      left += dataWidth + extraWidth + gap;
    }
    top += dataHeight + extraHeight + gap / 2;
  }
  return { boxes, size: Math.exp(sum(logSizes) / logSizes.length) };
}

/**
 * Return each panel's box, and the font and the scale that all of them share.
 * @param {Panel[]} specs
 * @param {number} width
 * @param {number} height
 * @param {string} family
 */
export function layOutFigure(specs, width, height, family) {
  const hasTitles = specs.some(({ title, badges }) => title || badges.length);
  const mapTop = specs.some(({ axes }) => axes) ? TOP_MARGIN : 0; // aligns maps with plots, as in layout.css
  /** @param {Font} font */
  const findBestArrangement = (font) => {
    const items = specs.map((spec) => {
      const [left, top, right, bottom] = spec.axes
        ? computeMargins(spec.axes, font)
        : [0, mapTop * font.size, 0, 0];
      const textHeight =
        (hasTitles ? TITLE_HEIGHT : 0) + (spec.heatmap?.colourbar_label ? COLOURBAR_HEIGHT : 0);
      const extraHeight = top + bottom + textHeight * font.size;
      return {
        aspect: getAspect(spec),
        isRigid: hasEqualScales(spec),
        extraWidth: left + right,
        extraHeight,
      };
    });
    return [...generateRows(items)]
      .map((rows) => arrangeRows(rows, width, height, font.size))
      .reduce((best, other) => (other.size > 1.02 * best.size ? other : best));
  };
  // Text grows with the whole figure as well, so that three panels are legible from as far as one.
  const size = findBestArrangement({ size: 16, family }).size * specs.length ** 0.25;
  const font = { size: Math.round(clamp(4.5 + size / 42, 12, 32)), family };
  return {
    boxes: findBestArrangement(font).boxes,
    font,
    scale: clamp(size / 440, 0.75, 2.2),
    hasTitles,
  };
}
