// A film with no server: a saved file, or a frame in a notebook.

import { mount, parseEnvelope } from "./player.js";

const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** The frame takes the film's height, and the film the notebook's theme. */
function fitFrame() {
  const root = document.documentElement;
  const takeTheme = () => {
    const { color, colorScheme } = parent.getComputedStyle(frameElement);
    Object.assign(root.style, { color, colorScheme });
  };
  root.classList.add("dt-framed");
  takeTheme();
  setInterval(takeTheme, 1000); // a notebook does not announce a change
  new ResizeObserver(() => document.fullscreenElement || (frameElement.style.height = `${root.offsetHeight + 1}px`)).observe(root);
}

function play(film) {
  if (location.href === "about:srcdoc" && frameElement) fitFrame();
  mount(document.querySelector("main"), parseEnvelope(bytesOf(film)));
}
