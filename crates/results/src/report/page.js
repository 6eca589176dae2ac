// The views of the report. The address's fragment names one, so that links and the back button work.
// Text from the run only ever becomes a text node or an attribute's value.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const { summary, details } = data;
const PAGE = 100;
/** The characters of an output that the list of tests shows. */
const LISTED = 400;
const testsById = new Map(data.tests.map((row) => [row[0], row]));
const files = details.files.map((file, index) => ({
  ...file,
  ...data.sources[index],
  index,
  rows: data.sources[index].text?.replace(/\r?\n$/, "").split(/\r\n|\n|\r/),
  byLine: new Map(file.lines.map((line) => [line.line, line])),
  covered: file.lines.filter((line) => line.test).length,
}));
const fileNamed = new Map(files.map((file) => [file.name, file]));
const faultyLines = new Map(data.bugs.map(({ bug, test }) => [`${bug.file}:${bug.line}`, test]));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const grouped = (number) => number.toLocaleString("en-US");
const count = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const faint = (...text) => h("p", { class: "faint" }, text);
const code = (text) => h("code", {}, text);
const testLink = (id) => h("a", { href: `#test/${id}` }, `test ${id}`);
const key = (...pairs) => h("p", { class: "key" }, pairs.map(([style, text]) => h("span", { class: style }, text)));

function placeLink(name, line) {
  const file = fileNamed.get(name);
  const text = summary?.coverage.counts_blocks ? `${name}+0x${line.toString(16)}` : `${name}:${line}`;
  return file ? h("a", { href: `#source/${file.index}/${line}` }, text) : text;
}

/** A heading that starts with `#` is over a column of numbers. `title` makes what a heading shows. */
function list(headings, rows, title = (text) => text) {
  const style = (at) => ({ class: headings[at].startsWith("#") ? "number" : null });
  const head = h("tr", {}, headings.map((text, at) => h("th", style(at), title(text.replace(/^#/, ""), at))));
  const cell = (it, at) => h("td", { ...style(at), "data-name": headings[at].replace(/^#/, "") || null }, it);
  return h("table", { class: "list" }, head, rows.map((row) => h("tr", {}, row.map(cell))));
}

function facts(pairs) {
  return h("dl", {}, pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

function testFacts(id) {
  const [, , , input, output, cut] = testsById.get(id);
  const rest = cut > 0 && faint(`The page lacks the last ${count(cut, "byte")}. To see all: `, code(`anabranch show ${data.folder} ${id}`));
  const replay = `anabranch replay ${data.folder} ${id}`;
  return [["Input", input && code(input)], ["Output", output && [code(output), rest]], ["Repeat it", code(replay)]];
}

function bugCard({ bug, test }) {
  const file = fileNamed.get(bug.file);
  const frame = (it) => [it.function || "file scope", it.file && [" at ", placeLink(it.file, it.line)]];
  const notes = (bug.notes ?? []).map((note) => h("div", {}, note.message, note.frame && [": ", frame(note.frame)]));
  return h(
    "section",
    { class: "card bug" },
    h("h3", {}, h("span", { class: "bad" }, bug.kind), ": ", bug.message),
    h("p", {}, bug.file && [placeLink(bug.file, bug.line), ", "], testLink(test)),
    file?.changed ? changeWarning() : file?.rows && listing(file, Math.max(1, bug.line - 3), bug.line + 2),
    facts([
      ["Stack", bug.stack.length && bug.stack.map((it) => h("div", {}, frame(it)))],
      ["Notes", notes.length && notes],
      ...testFacts(test),
    ]),
  );
}

function nextSteps() {
  const resume = (summary?.resumable ?? data.savesStates) && h("p", {}, "To go on: ", code(`anabranch resume ${data.folder}`));
  const hot = details.spots.length > 0 && h("p", {}, "To get further, bound or simplify ", h("a", { href: "#spots" }, "the lines that cost most"), ".");
  return [resume, hot];
}

function overview() {
  const [bugs, shortfalls] = [data.bugs.length, data.shortfalls];
  const figures = [[grouped(data.testCount), "tests"]];
  if (summary) {
    const { lines, lines_total: total } = summary.coverage;
    const unit = summary.coverage.counts_blocks ? "block" : "line";
    figures.unshift([grouped(summary.high_level_paths ?? summary.paths), "paths"]);
    if (total) figures.push([`${Math.floor((100 * lines) / total)}%`, `${grouped(lines)} of ${count(total, unit)}`]);
    figures.push([grouped(summary.merges), "merges"], [grouped(summary.queries), "queries"]);
    figures.push([`${summary.seconds.explore.toFixed(2)} s`, "exploring"]);
    for (const { name, tests, lines } of summary.executors ?? []) {
      figures.push([grouped(lines), `lines first covered by ${name}, in ${count(tests, "test")}`]);
    }
  }
  const verdict = shortfalls.length
    ? [h("span", { class: "warn" }, "Incomplete:"), " some inputs were left out."]
    : [h("span", { class: "good" }, "Complete:"), " every input within the bounds is accounted for."];
  return [
    h("h2", {}, h("span", { class: bugs ? "bad" : "good" }, `${bugs ? count(bugs, "bug") : "No bug"} found. `), verdict),
    shortfalls.length > 0 && h("ul", {}, shortfalls.map((text) => h("li", {}, text))),
    shortfalls.length > 0 && nextSteps(),
    faint(code(data.command)),
    h("div", { class: "card figures" }, figures.map(([value, name]) => h("div", {}, h("b", {}, value), name))),
    data.bugs.map(bugCard),
    files.some((file) => file.covered) && [h("h2", {}, "Lines covered over time"), h("div", { class: "card" }, timeline())],
  ];
}

const filter = { text: "", onlyBugs: false, page: 0 };

function tests() {
  const [table, status] = [h("div"), h("span", { class: "faint" })];
  const turn = (step, text) => h("button", { onclick: () => update({ page: filter.page + step }) }, text);
  const [previous, next] = [turn(-1, "Previous"), turn(1, "Next")];
  function update(change) {
    const { text, onlyBugs, page } = Object.assign(filter, { page: 0 }, change);
    const wanted = text.trim().toLowerCase();
    const matches = ([id, , ...texts]) =>
      wanted.replace(/^(test |#)/, "") === `${id}` || texts.slice(0, 3).some((it) => it.toLowerCase().includes(wanted));
    const has = (row) => (row[1] || !onlyBugs) && matches(row);
    const [found, first] = [data.tests.filter(has), page * PAGE];
    const row = ([id, isBug, outcome, input, output, cut]) => [
      h("a", { href: `#test/${id}` }, id),
      code(input),
      h("span", { class: isBug ? "bad" : null }, outcome),
      [code(output.slice(0, LISTED)), (cut > 0 || output.length > LISTED) && [" ", h("a", { href: `#test/${id}` }, "and more")]],
    ];
    table.replaceChildren(list(["#Test", "Input", "The program", "Output"], found.slice(first, first + PAGE).map(row)));
    const last = Math.min(first + PAGE, found.length);
    status.textContent = last ? `${grouped(first + 1)} to ${grouped(last)} of ${grouped(found.length)}` : "None";
    [previous.disabled, next.disabled] = [page === 0, last === found.length];
  }
  update({ page: filter.page });
  const hint = "Search numbers, inputs, outcomes and outputs";
  const search = h("input", { type: "search", value: filter.text, placeholder: hint, "aria-label": hint });
  const box = h("input", { type: "checkbox", checked: filter.onlyBugs ? "" : null });
  search.oninput = box.onchange = () => update({ text: search.value, onlyBugs: box.checked });
  const absent = data.testCount - data.tests.length;
  return [
    h("div", { class: "tools" }, search, h("label", {}, box, " only bugs"), status, previous, next),
    table,
    absent > 0 && faint(`Only tests.jsonl has the other ${count(absent, "test")}.`),
  ];
}

function test(id) {
  if (!testsById.has(id)) return faint("There is no such test.");
  const bug = data.bugs.find((it) => it.test === id);
  const firsts = files.flatMap((file) => {
    const links = file.lines.filter((it) => it.test === id).map(({ line }) => h("a", { href: `#source/${file.index}/${line}` }, line));
    return links.length ? [h("div", {}, file.name, links.map((link, at) => [at ? ", " : ": ", link]))] : [];
  });
  return [
    h("h2", {}, `Test ${id}: the program ${testsById.get(id)[2]}`),
    bug ? bugCard(bug) : h("div", { class: "card" }, facts(testFacts(id))),
    firsts.length > 0 && [h("h2", {}, "It was the first to cover"), firsts],
  ];
}

function spots() {
  const textAt = (file, line) => (file?.changed ? "" : (file?.rows?.[line - 1]?.trim() ?? ""));
  const ranking = (title, field, spell) => {
    const top = details.spots.filter((it) => it[field] > 0).sort((a, b) => b[field] - a[field]).slice(0, 30);
    const row = (it) => [
      placeLink(it.file, it.line),
      code(textAt(fileNamed.get(it.file), it.line)),
      spell(it[field]),
      h("meter", { value: it[field], max: top[0][field] }),
    ];
    return [h("h2", {}, title), top.length ? list(["Line", "", "#", ""], top.map(row)) : faint("None.")];
  };
  return [
    ranking("The lines that forked most", "forks", grouped),
    ranking("The lines that cost the solver most", "solver_seconds", (seconds) => `${seconds.toPrecision(2)} s`),
    faint("A line answers for the library code that it calls."),
  ];
}

function show() {
  const views = { overview, source, tests, test, tree, spots };
  const tabs = { overview: "Overview", source: "Source", tests: "Tests", tree: "Forks and merges", spots: "Hot spots" };
  const [asked, ...numbers] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(views, asked) ? asked : "overview";
  const current = name === "test" ? "tests" : name;
  const tab = ([id, text]) => h("a", { href: `#${id}`, "aria-current": id === current ? "page" : null }, text);
  document.title = `${data.name} - Anabranch`;
  document.querySelector("h1").textContent = data.name;
  document.querySelector("nav").replaceChildren(...Object.entries(tabs).map(tab));
  document.querySelector("main").replaceChildren(h("div", {}, views[name](...numbers.map(Number))));
  document.documentElement.style.setProperty("--header", `${document.querySelector("header").offsetHeight}px`);
  const chosen = document.querySelector(".chosen");
  chosen?.querySelector("a").focus({ preventScroll: true });
  history.replaceState({ visit: history.state?.visit ?? Math.random() }, "");
  visit = history.state.visit;
  if (scrolls.has(visit)) scrollTo(0, scrolls.get(visit));
  else if (chosen) chosen.scrollIntoView({ block: "center" });
  else scrollTo(0, 0);
}

// Each entry of the history has a number, under which its place is kept for the back button.
const scrolls = new Map();
let visit;
history.scrollRestoration = "manual";
addEventListener("hashchange", () => {
  scrolls.set(visit, scrollY);
  show();
});
