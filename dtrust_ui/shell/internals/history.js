// Streamlit adds a history entry for each change of the address. Here one page is one entry, and
// the entry that Back or Forward arrives at is what the page shows.

const QUIET = 300; // milliseconds after which no more late answers are expected

const showAddress = () => dispatchEvent(new PopStateEvent("popstate"));
const isConnected = () => document.querySelector("[data-test-connection-state=CONNECTED]");

function takeOver(placeKeys) {
  const place = ({ pathname, searchParams }) => String([pathname, ...placeKeys.map((key) => searchParams.get(key))]);
  const settings = ({ pathname, searchParams }) => String([pathname, [...searchParams].filter(([key]) => key !== "step")]);
  const { pushState, replaceState } = History.prototype;
  let justTravelled, later, linkUrl;

  const showAgain = () => {
    clearTimeout(later);
    later = setTimeout(() => {
      if (!isConnected()) return showAgain();
      justTravelled = false;
      showAddress();
    }, QUIET);
  };
  addEventListener("popstate", ({ isTrusted }) => {
    justTravelled = isTrusted;
    if (!isConnected()) showAgain();
  });
  for (const type of ["pointerdown", "keydown", "click", "input"]) addEventListener(type, () => (justTravelled = false), true);
  addEventListener("click", ({ target }) => (linkUrl = target.closest("a[href]")?.href), true);

  history.replaceState = (state, title, address, write = replaceState) => {
    // Nobody has done anything here yet, so this answers something done on the page that was left.
    if (justTravelled && settings(new URL(address, location)) !== settings(new URL(location))) return showAgain();
    write.call(history, state, title, address);
  };
  history.pushState = (state, title, address) => {
    const [from, to] = [new URL(location), new URL(address, location)];
    // An address with no job is given the newest at once. As an entry of its own, it would trap Back.
    const leavesJob = ![null, to.searchParams.get("job")].includes(from.searchParams.get("job"));
    const followsLink = linkUrl && settings(new URL(linkUrl)) === settings(to) && settings(from) !== settings(to);
    if (followsLink) linkUrl = null;
    const isSame = place(from) === place(to) && !leavesJob && !followsLink;
    if (isSame && from.searchParams.has("step")) to.searchParams.set("step", from.searchParams.get("step"));
    history.replaceState(state, title, to, isSame ? replaceState : pushState);
  };
}

export default ({ data }) => {
  if (!Object.hasOwn(history, "pushState")) takeOver(data.place);
  // `st.switch_page` would first write the new query over the page that is being left.
  if (data.go) {
    history.pushState({}, "", data.go);
    showAddress();
  }
};
