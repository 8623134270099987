// Draws the account of a file's columns, with a menu for each one's kind.

function make(tag, parent, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

export default ({ parentElement, data, setTriggerValue }) => {
  let region = parentElement.querySelector(".own-kinds");
  if (!region) {
    region = Object.assign(make("div", parentElement), { className: "own-cells own-kinds" });
    const table = make("table", region);
    const header = table.createTHead().insertRow();
    for (const heading of ["Column", "Kind", "Why, and what is done"]) make("th", header, heading);
    table.createTBody();
  }
  // Rows are reused, so that a menu keeps the focus and the list its place.
  const body = region.querySelector("tbody");
  const rows = [...body.rows];
  rows.splice(data.columns.length).forEach((row) => row.remove());
  data.columns.forEach(([name, kind, why], at) => {
    const row = rows[at] ?? make("tr", body);
    if (!rows[at]) {
      make("th", row);
      make("select", make("td", row)).append(...data.kinds.map((each) => new Option(each)));
      make("td", row);
    }
    const menu = row.querySelector("select");
    row.cells[0].textContent = name;
    row.cells[2].textContent = why;
    row.dataset.kind = menu.value = kind;
    menu.ariaLabel = `Kind of ${name}`;
    menu.onchange = () => setTriggerValue("chosen", { at, kind: menu.value });
  });
};
