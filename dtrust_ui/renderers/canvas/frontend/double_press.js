// Blocks the second press of a double click, a double tap or a repeated Enter or Space when it
// would reach a control other than the one that the first press activated.

const DOUBLE_PRESS_MS = 500;
const MAX_DISTANCE_PX = { mouse: 2, other: 24 }; // for a mouse, `detail` adds the system's own limits
const CONTROLS = "button, a, summary, label, [role=option], [role=tab], [role=combobox]";
const FOLLOWING_POINTER_EVENTS = ["mousedown", "pointerup", "mouseup", "click", "dblclick"];

/** Identifies the control at `target` across re-renders, which replace its element. */
export function getControlLabel(target) {
  const control = target.closest?.(CONTROLS);
  return control ? (control.querySelector("p") ?? control).textContent || control.tagName : null;
}

function isSamePosition(event, previous) {
  if (event.type === "keydown") return event.key === previous.key;
  const distance = Math.hypot(event.clientX - previous.clientX, event.clientY - previous.clientY);
  return distance <= (MAX_DISTANCE_PX[event.pointerType] ?? MAX_DISTANCE_PX.other);
}

/** `blocksRepeat(event, press)` may also block a repeated press on an unchanged control. */
export function blockDoublePresses(blocksRepeat = () => false) {
  let press = { event: {} }; // no label matches, as a first press may have preceded this script

  function beginPress(event) {
    const intervalMs = event.timeStamp - press.event.timeStamp;
    const isRepeat = event.repeat || (intervalMs < DOUBLE_PRESS_MS && isSamePosition(event, press.event));
    const firstLabel = press.isBlocked ? press.firstLabel : press.label;
    press = { event, intervalMs, isRepeat, firstLabel, label: getControlLabel(event.target) };
  }

  function filterEvent(event) {
    if ((press.isRepeat || event.detail > 1) && press.firstLabel !== null)
      press.isBlocked ||= getControlLabel(event.target) !== press.firstLabel || blocksRepeat(event, press);
    if (!press.isBlocked) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  const listen = (type, listener) => addEventListener(type, listener, true);
  for (const type of ["pointerdown", "keydown"]) listen(type, beginPress);
  listen("pointerdown", filterEvent);
  listen("keydown", (event) => ["Enter", " "].includes(event.key) && filterEvent(event));
  // A click with a `detail` of 0 comes from a key, a script or a screen reader.
  for (const type of FOLLOWING_POINTER_EVENTS) listen(type, (event) => (type !== "click" || event.detail) && filterEvent(event));
}
