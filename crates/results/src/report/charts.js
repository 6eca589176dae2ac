// The two pictures of the report: coverage over time, and the tree of forks and merges.

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Round numbers from zero up to `most`. */
function ticks(most, least) {
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = Math.max(least, power * [1, 2, 5, 10].find((factor) => 6 * factor * power >= most));
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, at) => Number((at * step).toPrecision(6)));
}

function timeline() {
  const reached = files.flatMap((file) => file.lines.filter((line) => line.test)).sort((a, b) => a.seconds - b.seconds);
  const end = Math.max(summary?.seconds.explore ?? 0, reached.at(-1).seconds, 0.001);
  const total = files.reduce((sum, file) => sum + file.lines.length, 0);
  const [x, y] = [(seconds) => 50 + (1030 * seconds) / end, (lines) => 170 - (160 * lines) / total];
  const steps = reached.map((line, at) => `H${x(line.seconds).toFixed(1)}V${y(at + 1).toFixed(1)}`).join("");
  return svg(
    "svg",
    { viewBox: "0 0 1100 196", role: "img", "aria-label": `${reached.length} of ${total} lines are covered in the end` },
    ticks(total, 1).map((lines) => [
      svg("line", { x1: x(0), x2: x(end), y1: y(lines), y2: y(lines) }),
      svg("text", { x: x(0) - 8, y: y(lines) + 4, "text-anchor": "end" }, grouped(lines)),
    ]),
    ticks(end, 0).map((seconds) => svg("text", { x: x(seconds), y: 190, "text-anchor": "middle" }, `${seconds} s`)),
    svg("path", { d: `M${x(0)} ${y(0)}${steps}H${x(end)}` }),
  );
}

const ROW = 24;
/** The most pixels that a letter of a label takes. */
const LETTER = 7.3;
/** Deeper and narrower nodes show once the view has zoomed in. */
const MOST_ROWS = 28;
const NARROWEST = 0.1;

const nodes = details.tree.map((node, id) => ({ ...node, id, children: [], leaves: 0, all: { ...node } }));
for (const node of nodes.toReversed()) {
  node.leaves ||= 1 + Math.log2(Math.max(1, node.paths + node.merges));
  const parent = node.parent < node.id && nodes[node.parent];
  if (!parent) continue;
  parent.children.unshift(node);
  parent.leaves += node.leaves;
  for (const field of ["paths", "bugs", "merges"]) parent.all[field] += node.all[field];
}

function nodeBox(node, left, width, row) {
  const { paths, bugs, merges } = node.all;
  const [isLeaf, fork] = [node.children.length === 0, node.children[0]?.from];
  const style = !isLeaf ? "forked" : bugs ? "faulty" : paths ? "covered" : merges ? "merged" : "open";
  const ending = bugs === 1 && paths === 1 ? "bug" : paths ? count(paths, "path") : merges ? "merged" : "open";
  const label = isLeaf ? ending : fork || "library";
  const description = `${count(paths, "path")}, ${grouped(bugs)} with a bug, ${count(merges, "merge")}`;
  const mark = (on) => () => document.getElementById(`node-${node.merged_into}`)?.classList.toggle("chosen", on);
  const attributes = {
    id: `node-${node.id}`,
    class: bugs && !isLeaf ? `${style} above-bug` : style,
    href: `#tree/${node.id}`,
    title: `${isLeaf ? "Since" : "Forks at"} ${(isLeaf ? node.from : fork) || "library code"}: ${description}`,
    style: `left: ${left}%; width: ${width}%; top: ${row * ROW}px`,
    onmouseenter: mark(true),
    onmouseleave: mark(false),
  };
  // A label that is cut would read as another line, so a box has the longest one that fits, or none.
  const room = ((width / 100) * document.querySelector("main").clientWidth * 0.9 - 6) / LETTER;
  const names = [node.parent == null && `${node.from}: ${label}`, label, label.replace(/^.*\//, ""), label.replace(/^.*:/, ":")];
  return h("a", attributes, names.find((it) => it && it.length <= room));
}

function tree(id) {
  if (!nodes.length) return faint("This run has no tree: it was concolic, or has not ended.");
  const [top, boxes] = [nodes[id], []];
  let rows = 0;
  function lay(siblings, left, width, row) {
    // By the leaves themselves, the short side of a fork would vanish.
    const weight = (node) => Math.sqrt(node.leaves);
    const whole = siblings.reduce((sum, node) => sum + weight(node), 0);
    for (const node of siblings) {
      const share = (width * weight(node)) / whole;
      if (share >= NARROWEST && row < MOST_ROWS) {
        boxes.push(nodeBox(node, left, share, row));
        rows = Math.max(rows, row + 1);
        lay(node.children, left, share, row + 1);
      }
      left += share;
    }
  }
  const faulty = nodes.filter((node) => node.bugs > 0 && !node.children.length).slice(0, 20);
  const bugLink = (node, at) => [at ? ", " : "Bugs after ", h("a", { href: `#tree/${node.parent ?? node.id}` }, node.from || "library code")];
  lay(top ? [top] : nodes.filter((node) => node.parent == null), 0, 100, 0);
  const place = (top?.children[0] ?? top)?.from.match(/^(.*):(\d+)$/);
  const link = (target, text) => [h("a", { href: `#tree${target == null ? "" : `/${target}`}` }, text), " · "];
  return [
    key(["forked", "forks at this line"], ["covered", "ends"], ["faulty", "bug"], ["forked above-bug", "leads to a bug"], ["merged", "merges into another"], ["open", "open or dropped"]),
    faint("A box is a state, and those below it are the sides of its fork. Click one to zoom in. Point at a merged one to see the state that it joined. Where the run forked more than the tree holds, a last box stands for all that followed."),
    faulty.length > 0 && h("p", {}, faulty.map(bugLink)),
    top && h("p", {}, link(null, "Whole tree"), link(top.parent, "Up"), top.merged_into != null && link(top.merged_into, "The state that it joined"), place && placeLink(place[1], place[2])),
    h("div", { class: "tree", style: `height: ${rows * ROW}px` }, boxes),
  ];
}
