// On a narrow screen the Answers list is below the row's card, so opening a row scrolls to the card.

/** @param {Event} event */
function scrollToRow({ target }) {
  if (!(target instanceof Element && target.closest(".st-key-listed button"))) return;
  document.querySelector(".st-key-status")?.scrollIntoView({ block: "nearest" });
}

export default () => {
  addEventListener("click", scrollToRow);
  return () => removeEventListener("click", scrollToRow);
};
