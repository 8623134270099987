// The player's keys. They work anywhere on the page, except on a control that uses them itself.

import { ARROW_DIRECTIONS } from "./handles.js";
import { ZOOM_IN_FACTOR } from "./zoom.js";

/** @import { Player } from "./player.js" */

/** @type {[selector: string, keys: RegExp][]} */
const RESERVED_KEYS = [
  ["select, textarea, [role=option], [role=menu] *, [role=dialog] *", /./],
  ["input:not([type=range], [type=checkbox], .dt-link)", /./],
  ["button, summary, a, [type=checkbox]", /^( |Enter)$/],
  ["[role=slider], [type=range]:not(.dt-time *)", /^(Arrow|Page|Home|End)/],
  ["[role=radio], [role=tab], [role=grid] *", /^Arrow/],
];

/**
 * @param {Player} player
 * @param {KeyboardEvent} event
 */
export function handleShortcut(player, event) {
  const { key, target } = event;
  const { top, bottom } = player.root.getBoundingClientRect();
  if (!(target instanceof Element) || bottom < 0 || top > innerHeight) return;
  if (RESERVED_KEYS.some(([selector, keys]) => target.matches(selector) && keys.test(key))) return;
  const actions = listActions(player, event, player.root.contains(target));
  const action = actions[key.length === 1 ? key.toLowerCase() : key];
  if (!action) return;
  event.preventDefault();
  action();
}

/**
 * @param {Player} player
 * @param {KeyboardEvent} event
 * @param {boolean} hasFocus
 * @returns {Record<string, () => void>} by key
 */
function listActions(player, { shiftKey, ctrlKey, metaKey, altKey }, hasFocus) {
  const { animation, playback, pointer, zoom, isPresenting, lastStep } = player;
  if (ctrlKey || metaKey || altKey)
    return player.canUndo && !shiftKey && !altKey ? { z: () => player.undo() } : {};
  const togglePresenting = () => player.setPresenting(!isPresenting);
  if (!hasFocus && !lastStep && !isPresenting) return { p: togglePresenting };

  /** @param {number} offset */
  const stepBy = (offset) => () => player.stepTo(player.step + offset);
  const { crosshair } = pointer;
  const movesCrosshair = hasFocus && animation.pointer_mode && (shiftKey || !lastStep);
  const crosshairActions = Object.entries(ARROW_DIRECTIONS).map(([key, direction]) => [
    key,
    () => pointer.moveCrosshair(direction),
  ]);
  return {
    " ": () => playback.setPlaying(!playback.isPlaying),
    ArrowLeft: stepBy(-1),
    ArrowRight: stepBy(1),
    Home: stepBy(-Infinity),
    End: stepBy(Infinity),
    t: () => player.stepTo(Object.values(animation.bookmarks)[0] ?? player.step),
    p: togglePresenting,
    "+": () => zoom.scale(ZOOM_IN_FACTOR),
    "=": () => zoom.scale(ZOOM_IN_FACTOR),
    "-": () => zoom.scale(1 / ZOOM_IN_FACTOR),
    0: () => zoom.setWidth(),
    ...((hasFocus || isPresenting) && { PageUp: stepBy(-1), PageDown: stepBy(1) }),
    ...(isPresenting && { ArrowUp: stepBy(-1), ArrowDown: stepBy(1), Escape: togglePresenting }),
    ...(movesCrosshair && Object.fromEntries(crosshairActions)),
    ...(hasFocus && crosshair && { Enter: () => pointer.sendGesture([crosshair]) }),
  };
}
