// The bar and the game's form of a student's Class page. student_page.py has the elements.

import { setText } from "./dom.js";
import { blockDoublePresses } from "./double_press.js";
import { TabSocket } from "./tab_socket.js";

/**
 * @typedef {object} ClassStatus built by student_tab.py
 * @property {string | null} activity_title null until the teacher has opened something
 * @property {boolean} is_following
 * @property {string} [standing] in the game, as are the next two
 * @property {boolean} [needs_nickname]
 * @property {boolean} [can_restart]
 */

/** @param {string} id */
const getElement = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {ClassStatus} status */
function showStatus({ activity_title, is_following, standing, needs_nickname, can_restart }) {
  const isVisibleById = {
    waiting: !activity_title && !new URLSearchParams(location.search).has("lesson"),
    following: activity_title && is_following,
    return: activity_title && !is_following,
    game: standing,
    join: needs_nickname,
    restart: can_restart,
  };
  for (const [id, isVisible] of Object.entries(isVisibleById)) getElement(id).hidden = !isVisible;
  setText(getElement("return"), `Back to the class: ${activity_title}`);
  setText(getElement("standing"), standing ?? "");
}

const socket = new TabSocket(getElement("player"), {
  onMessage: ({ status }) => showStatus(/** @type {ClassStatus} */ (status)),
  openPage: (url) => location.assign(url),
});
for (const id of ["return", "restart"]) getElement(id).onclick = () => socket.navigate("Class");
getElement("join").onsubmit = (event) => {
  event.preventDefault();
  const form = new FormData(/** @type {HTMLFormElement} */ (event.target));
  socket.send({ nickname: String(form.get("nickname")) });
};
blockDoublePresses();
