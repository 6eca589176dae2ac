// The views of coverage: the list of files, and one file with its functions.

const percent = (covered, all) => (all ? `${Math.floor((100 * covered) / all)}%` : "");
const changeWarning = () => h("p", { class: "warn" }, "This file has changed since the run, so its lines have moved or are gone.");

function listing(file, first, last, chosen) {
  const rows = file.rows.slice(first - 1, last).map((text, offset) => {
    const number = first + offset;
    const [line, bug] = file.changed ? [] : [file.byLine.get(number), faultyLines.get(`${file.name}:${number}`)];
    const test = bug ?? line?.test;
    const style = bug ? "faulty" : test ? "covered" : line ? "missed" : "";
    const isChosen = number === chosen && !file.changed;
    // The text is no link, so that it can be selected.
    const follow = () => getSelection().isCollapsed && (location.hash = `test/${test}`);
    return h(
      "tr",
      { class: isChosen ? `${style} chosen` : style },
      h("td", {}, h("a", { href: `#source/${file.index}/${number}`, tabindex: -1 }, number)),
      h("td", test ? { class: "line", onclick: follow } : {}, text),
      h("td", {}, test && testLink(test)),
    );
  });
  return h("table", { class: "source" }, rows);
}

const order = { column: 0, sign: 1 };

function fileList() {
  const keys = [(it) => it.name, (it) => it.covered / (it.lines.length || 1), (it) => it.covered, (it) => it.lines.length - it.covered];
  const sortKey = keys[order.column];
  const sorted = files.toSorted((a, b) => order.sign * ((sortKey(a) > sortKey(b)) - (sortKey(a) < sortKey(b))));
  const table = list(
    ["File", "#Per cent", "#Covered", "#Not covered", ""],
    sorted.map(({ name, index, covered, lines }) => [
      h("a", { href: `#source/${index}` }, name),
      percent(covered, lines.length),
      grouped(covered),
      grouped(lines.length - covered),
      h("meter", { value: covered, max: lines.length }),
    ]),
    (text, column) => {
      const sort = () => {
        Object.assign(order, { column, sign: order.column === column ? -order.sign : 1 });
        const again = fileList();
        table.replaceWith(again);
        again.querySelectorAll("th button")[column].focus();
      };
      return text && h("button", { onclick: sort }, text, order.column === column && (order.sign > 0 ? " ▲" : " ▼"));
    },
  );
  return table;
}

/** A function's lines are those up to the next function. */
function functionList(file) {
  const starts = file.functions ?? [];
  const row = ([first, name], at) => {
    const lines = file.lines.filter(({ line }) => line >= first && !(line >= starts[at + 1]?.[0]));
    const covered = lines.filter((it) => it.test).length;
    const link = h("a", { href: `#source/${file.index}/${first}` }, name);
    return [link, percent(covered, lines.length), grouped(lines.length - covered)];
  };
  const table = () => list(["Function", "#Per cent", "#Not covered"], starts.map(row));
  return starts.length > 0 && h("details", {}, h("summary", {}, count(starts.length, "function")), table());
}

/** Goes to the start of the next stretch of lines that no test covers, below the chosen line or else below the top of the view. */
function nextUncovered(file) {
  const rows = [...document.querySelectorAll(".source tr")];
  const top = document.querySelector(".file").getBoundingClientRect().bottom;
  const isInView = (row) => row.getBoundingClientRect().top >= top && row.getBoundingClientRect().top < innerHeight;
  const chosen = rows.findIndex((row) => row.classList.contains("chosen") && isInView(row));
  const after = chosen >= 0 ? chosen + 1 : rows.findIndex(isInView);
  const starts = file.lines.filter((it, at) => !it.test && (at === 0 || file.lines[at - 1].test));
  location.hash = `source/${file.index}/${(starts.find((it) => it.line > after) ?? starts[0]).line}`;
}

function source(index, chosen) {
  const file = files[files.length === 1 ? 0 : index];
  if (!file) return files.length ? fileList() : faint("The run names no source.");
  const [covered, all] = [file.covered, file.lines.length];
  const figures = ` ${percent(covered, all)}, ${grouped(covered)} of ${count(all, summary?.coverage.counts_blocks ? "block" : "line")}`;
  const isCurrent = Boolean(file.rows) && !file.changed;
  return [
    h(
      "div",
      { class: "file tools" },
      h("h2", {}, file.name, all > 0 && h("span", { class: "faint" }, figures)),
      isCurrent && covered < all && h("button", { onclick: () => nextUncovered(file) }, "Next uncovered line"),
    ),
    isCurrent && key(["covered", "covered: click it for a test"], ["missed", "not covered"], ["faulty", "bug"]),
    file.changed ? changeWarning() : functionList(file),
    file.rows ? listing(file, 1, Infinity, chosen) : faint(`${file.path} cannot be read as source.`),
  ];
}
