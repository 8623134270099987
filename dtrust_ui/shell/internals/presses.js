// Filters key and pointer presses on every page, before Streamlit and the player see them.

import { blockDoublePresses, getControlLabel } from "./double_press.js";

const REACTION_MS = 300; // too short to read a new row; long enough to type a word's next letter
const TYPING_TIMEOUT_MS = 1500;
const REQUEST_TIMEOUT_MS = 3000;
const POLL_INTERVAL_MS = 30;
const TEXT_FIELDS = "input:not([type=checkbox], [type=radio], [type=range], [type=file]), textarea, select";
const OVERLAYS = "[role=dialog], [role=listbox], [role=menu], .dt-save[open]";
const ANSWER_CONTROLS = ".st-key-answers :is(button, input)";
const CLASS_MENU = ".st-key-answers input";
const BUTTON_KEYS = /^[0-9QWSZY]$/;
const HISTORY_KEYS = /^[ZY]$/; // undo and redo
const PLAYER_KEYS = /^[tp0+=-]$/i;

const listen = (type, listener) => addEventListener(type, listener, true);
const isScriptRunning = () => !document.querySelector("[data-test-script-state=notRunning]");
const isOverlayOpen = () => [...document.querySelectorAll(OVERLAYS)].some((overlay) => overlay.getClientRects().length);
const findButton = (key) => [...document.querySelectorAll("button kbd")].find((cap) => cap.textContent === key)?.closest("button");

/** The next row appears under the same buttons, and nobody has read it by the second press. */
function isAnswerTooSoon({ target, detail, repeat }, { event, intervalMs }) {
  const answersRow = target.closest(ANSWER_CONTROLS) && !target.closest("[class*=st-key-undo-], [class*=st-key-redo-]");
  if (!answersRow || (event.pointerType === "mouse" && detail < 2)) return false;
  return detail === 2 || repeat || intervalMs < REACTION_MS;
}

/** The character typed or, on a layout that has another there, the key's Latin letter or digit. */
function getButtonKey({ key, keyCode, shiftKey }) {
  return [key.toUpperCase(), shiftKey ? "" : String.fromCharCode(keyCode)].find((each) => BUTTON_KEYS.test(each));
}

/** Clicks the buttons of shortcuts in order. A letter waits `REACTION_MS`, as it may begin a word. */
class ShortcutQueue {
  entries = [];

  add(key) {
    // An answer is for the row on screen now, which an earlier entry is about to replace.
    if (HISTORY_KEYS.test(key)) this.entries.push({ key });
    else if (!this.entries.length) this.entries.push({ key, button: findButton(key) ?? null });
    clearTimeout(this.timer);
    if (/\d/.test(this.entries[0].key)) this.clickNext();
    else this.timer = setTimeout(() => this.clickNext(), REACTION_MS);
  }

  clear() {
    clearTimeout(this.timer);
    this.entries = [];
  }

  clickNext() {
    if (this.isReady(this.entries[0].key)) {
      const { key, button = findButton(key) } = this.entries.shift();
      if (button && !button.disabled) this.lastClick = { button, time: performance.now() };
      button?.click();
    }
    if (this.entries.length) this.timer = setTimeout(() => this.clickNext(), POLL_INTERVAL_MS);
  }

  /** Every undo and redo counts, so each waits for the button that the previous click brings. */
  isReady(key) {
    if (!HISTORY_KEYS.test(key) || !this.lastClick) return true;
    const { button, time } = this.lastClick;
    if (isScriptRunning()) return !button.isConnected && key === "Z"; // Redo is drawn after Undo
    return !button.isConnected || performance.now() - time > REQUEST_TIMEOUT_MS;
  }
}

/** Any character that is no shortcut means that the user is typing, wherever the focus is. */
function handleShortcuts() {
  const queue = new ShortcutQueue();
  let [typedAt, previous] = [-Infinity, {}];

  listen("pointerdown", () => {
    typedAt = -Infinity;
    queue.clear();
  });
  listen("keydown", (event) => {
    const { key, repeat, timeStamp, target } = event;
    if (!key || event.ctrlKey || event.metaKey || event.altKey) return; // autofill sends no key
    const isRepeat = repeat || (key === previous.key && timeStamp - previous.timeStamp < REACTION_MS);
    previous = event;
    if (key === "Escape" || key === "Tab") typedAt = -Infinity;
    if (key === "Escape" && target.matches(`.st-key-new-class input, ${CLASS_MENU}`)) setTimeout(() => target.blur());
    if (target.matches(TEXT_FIELDS)) {
      if (key.length === 1 && !target.readOnly) typedAt = timeStamp;
      return;
    }
    const isTyping = timeStamp - typedAt < TYPING_TIMEOUT_MS;
    if (key === " " || key === "Enter") {
      if (!isTyping) return;
      event.preventDefault(); // or it would press the focused button
    } else if (key.length > 1) return;

    const isEnabled = !isTyping && !isOverlayOpen();
    if (isEnabled && PLAYER_KEYS.test(key) && document.querySelector("[data-testid=dtrust-player]")) return;
    event.stopPropagation();
    const buttonKey = isEnabled && document.querySelector("button kbd") && getButtonKey(event);
    if (!buttonKey) {
      typedAt = timeStamp;
      queue.clear();
    } else if (HISTORY_KEYS.test(buttonKey) ? !repeat : !isRepeat) queue.add(buttonKey);
  });
}

/** Streamlit replaces a widget whose key changes. The class menu, and a button pressed by key, keep the focus. */
function restoreFocus() {
  let [focused, typedText] = [null, ""];
  const findReplacement = () => {
    if (focused.matches("input")) return document.querySelector(CLASS_MENU);
    return [...document.querySelectorAll(".stButton button")].find((button) => getControlLabel(button) === getControlLabel(focused));
  };
  const observer = new MutationObserver(() => {
    const replacement = !focused.isConnected && document.activeElement === document.body && findReplacement();
    if (!replacement) return;
    const text = typedText;
    replacement.focus({ preventScroll: true });
    if (text) document.execCommand("insertText", false, text); // typed while the answer was being saved
  });
  const track = (element) => {
    [focused, typedText] = [element, ""];
    if (element) observer.observe(document.body, { childList: true, subtree: true });
    else observer.disconnect();
  };
  // A menu also dispatches synthetic focus events, for its highlighted option.
  listen("focusin", ({ target, isTrusted }) => isTrusted && track(target.closest(CLASS_MENU)));
  listen("focusout", () => setTimeout(() => focused?.isConnected && focused !== document.activeElement && track(null)));
  listen("pointerdown", ({ target }) => track(target.closest(`[role=listbox], ${CLASS_MENU}`) && focused));
  listen("keydown", ({ key, target, ctrlKey, metaKey }) => {
    if (key === "Enter" || (key === " " && target.matches("button"))) track(target.closest(`.stButton button, ${CLASS_MENU}`));
    else if (key === "Backspace") typedText = typedText.slice(0, -1);
    else if (key?.length === 1 && !ctrlKey && !metaKey && focused?.matches("input")) typedText += key;
  });
}

export default () => {
  if (window.dtrustFiltersPresses) return; // the listeners outlive a change of page
  window.dtrustFiltersPresses = true;
  blockDoublePresses(isAnswerTooSoon);
  restoreFocus();
  handleShortcuts();
};
