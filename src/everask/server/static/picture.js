// A few facts as a picture: a tree from the best-connected thing, across the page or, if narrow, down it.
import { fill, h, svg } from "./dom.js";

export const MOST_FACTS = 10;
const [ROW, HEIGHT] = [38, 28];
const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, size) {
  ruler.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

function clipped(text, room, size) {
  const letters = [...text].slice(0, 80);
  if (widthOf(text.slice(0, 200), size) <= room) return text;
  while (letters.length > 1 && widthOf(`${letters.join("")}…`, size) > room) letters.pop();
  return `${letters.join("")}…`;
}

/** Depth first, so that a few whole paths are shown and not the start of many. */
function forest(facts, marked) {
  const left = new Set(facts);
  const touches = (fact, term) => [fact.subject.value, fact.object.value].includes(term.value);
  const pull = (term) => [...left].filter((fact) => touches(fact, term)).length - 0.5 * marked.has(term.value);
  const isFull = () => facts.length - left.size >= MOST_FACTS;
  function grow(term, edge, depth) {
    const node = { term, edge, depth, children: [] };
    for (const fact of left) {
      // Going on from a shared class or value would leave the path to the answer.
      if (isFull() || !touches(fact, term) || (depth > 1 && fact.object.value === term.value && edge.outward)) continue;
      left.delete(fact);
      const outward = fact.subject.value === term.value;
      node.children.push(grow(outward ? fact.object : fact.subject, { label: fact.predicate.label, outward }, depth + 1));
    }
    return node;
  }
  const roots = [];
  while (left.size && !isFull()) {
    const terms = [...left].flatMap((fact) => [fact.subject, fact.object]);
    roots.push(grow(terms.reduce((best, term) => (pull(term) > pull(best) ? term : best)), null, 0));
  }
  return roots;
}

const flat = (nodes) => nodes.flatMap((node) => [node, ...flat(node.children)]);

function arrange(roots, room) {
  const nodes = flat(roots);
  const size = (node, limit) => {
    node.text = clipped(node.term.label, limit - 22, 13);
    node.width = widthOf(node.text, 13) + 22;
    node.label = node.edge && clipped(node.edge.label, 110, 12);
    node.reach = node.edge ? widthOf(node.label, 12) + 26 : 0;
  };
  nodes.forEach((node) => size(node, 190));
  let x = 1;
  for (let depth = 0, level; (level = nodes.filter((node) => node.depth === depth)).length; depth++) {
    x += depth && 26 + Math.max(...level.map((node) => node.reach));
    level.forEach((node) => (node.x = x));
    x += Math.max(...level.map((node) => node.width));
  }
  const across = x < room;
  let rows = 0;
  const place = (node) => {
    if (!across || !node.children.length) node.y = ROW * (rows++ + 0.5);
    if (!across) {
      node.x = 1 + node.depth * 14 + node.reach;
      size(node, Math.max(60, room - node.x - 2));
    }
    node.children.forEach(place);
    node.y ??= (node.children[0].y + node.children.at(-1).y) / 2;
  };
  roots.forEach(place);
  return { nodes, across, height: ROW * rows };
}

function link(parent, child, across) {
  const [from, bend] = [parent.x + parent.width, child.x - child.reach];
  const trunk = parent.depth ? parent.x + 12 : 10;
  const isStraight = across || trunk <= bend;
  const start = across
    ? `M${from} ${parent.y}C${(from + bend) / 2} ${parent.y} ${(from + bend) / 2} ${child.y} ${bend} ${child.y}`
    : `M${trunk} ${parent.y + HEIGHT / 2}` + (isStraight ? `V${child.y}` : `v4H${bend}V${child.y}`);
  const [tip, way] = child.edge.outward ? [child.x - 1, -7] : [bend + 3, 7];
  return [
    svg("path", { class: "edge", d: `${start}H${child.x}` }),
    svg("path", { class: "arrow", d: `M${tip} ${child.y}l${way} -4v8z` }),
    svg("text", { class: "label", x: bend + 13, y: child.y - 5 }, child.label),
  ];
}

function draw(facts, marked, room, description) {
  const { nodes, across, height } = arrange(forest(facts, marked), room);
  const box = ({ term, text, x, y, width }) =>
    svg(
      "g",
      { class: marked.has(term.value) ? "node marked" : "node" },
      svg("title", null, term.label),
      svg("rect", { x, y: y - HEIGHT / 2, width, height: HEIGHT, rx: HEIGHT / 2 }),
      svg("text", { x: x + 11, y: y + 4.5 }, text),
    );
  const links = nodes.map((node) => node.children.map((child) => link(node, child, across)));
  return svg("svg", { width: room, height, role: "img", "aria-label": description }, links, nodes.map(box));
}

/** `marked` holds the values of the answers. */
export function picture(facts, marked, description) {
  const holder = h("div", { class: "picture" });
  let drawn = 0;
  new ResizeObserver(() => {
    const room = holder.clientWidth;
    if (room && room !== drawn) requestAnimationFrame(() => fill(holder, draw(facts, marked, (drawn = room), description)));
  }).observe(holder);
  return holder;
}
