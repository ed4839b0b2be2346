// A figure over time, as one line or as one for each of a few groups.
import { fill, h, svg } from "./dom.js";
import { t } from "./words.js";

const [HEIGHT, MARGIN, AXIS] = [240, 22, 24];
const MOST_DOTS = 60;

/** Periods are 2020, 2020-Q1, 2020-03 or a date. They are spaced by time, so that a gap shows. */
function moment(period) {
  const [year, part = "1", day = "1", hour = "0", minute = "0"] = period.split(/[- T:]/);
  const month = part[0] === "Q" ? 3 * part[1] - 2 : Number(part);
  return Date.UTC(Number(year), month - 1, Number(day), Number(hour), Number(minute));
}

function draw(lines, room, description) {
  const points = lines.flatMap((line) => line.points);
  const extreme = (by, sign) => points.reduce((best, point) => (sign * (point[by] - best[by]) > 0 ? point : best));
  const [first, last, lowest, highest] = [extreme("at", -1), extreme("at", 1), extreme("figure", -1), extreme("figure", 1)];
  const [bottom, top] = [Math.min(0, lowest.figure), Math.max(0, highest.figure)];
  const x = ({ at }) => 6 + ((room - 12) * (at - first.at)) / (last.at - first.at || 1);
  const y = ({ figure }) => MARGIN + ((HEIGHT - 2 * MARGIN - AXIS) * (top - figure)) / (top - bottom || 1);
  const anchor = (point) => (x(point) < room / 4 ? "start" : x(point) > (3 * room) / 4 ? "end" : "middle");
  const label = (point, text, height) => svg("text", { x: x(point), y: height, "text-anchor": anchor(point) }, text);
  const dot = (point) =>
    svg("circle", { cx: x(point), cy: y(point), r: 3.5, class: points.length > MOST_DOTS && "faint" }, svg("title", null, `${point.period}: ${point.text}`));
  const path = (line, at) =>
    svg("g", { class: `series series${at}` }, svg("polyline", { points: line.points.map((point) => `${x(point)},${y(point)}`).join(" ") }), line.points.map(dot));
  return svg(
    "svg",
    { width: room, height: HEIGHT, role: "img", "aria-label": description },
    svg("path", { class: "zero", d: `M0 ${y({ figure: 0 })}H${room}` }),
    lines.map(path),
    label(highest, highest.text, y(highest) - 9),
    lowest !== highest && label(lowest, lowest.text, y(lowest) + 18),
    [...new Set([first, last])].map((point) => label(point, point.period, HEIGHT - 5)),
  );
}

/** The last column is the figure, `time` the index of the periods, and a third column names the lines. */
export function trend(columns, rows, texts, time) {
  const group = columns.length > 2 ? 1 - time : null;
  const byName = new Map();
  rows.forEach((row, index) => {
    if (row[time] === "" || row.at(-1) === "") return;
    const name = group === null ? "" : row[group] || t("blank");
    const point = { period: row[time], at: moment(row[time]), figure: Number(row.at(-1)), text: texts[index].at(-1) };
    if (!byName.has(name)) byName.set(name, []);
    byName.get(name).push(point);
  });
  const lines = [...byName].map(([name, points]) => ({ name, points: points.sort((a, b) => a.at - b.at) }));
  const holder = h("div");
  let drawn = 0;
  new ResizeObserver(() => {
    const room = holder.clientWidth;
    if (room && room !== drawn) requestAnimationFrame(() => fill(holder, draw(lines, (drawn = room), columns.at(-1))));
  }).observe(holder);
  const legend = group !== null && h("ul", { class: "legend" }, lines.map(({ name }, at) => h("li", { class: `series${at}` }, name)));
  return h("figure", { class: "trend" }, h("figcaption", null, columns.at(-1)), holder, legend);
}
