// An answer as a value, a sortable table or a bar chart.
import { fill, h, quiet } from "./dom.js";
import { trend } from "./trend.js";
import { language, t } from "./words.js";

const isNumber = (text) => /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(text ?? "");

function compare(a, b) {
  return isNumber(a) && isNumber(b) ? a - b : a.localeCompare(b, language(), { numeric: true });
}

/** Only a division leaves this many decimals. Other digits stay as the data has them. */
const rounded = (text) => (/^-?[1-9]\d*\.\d{7,}$/.test(text) && text.replace(/\D/g, "").length > 10 ? Number(text).toFixed(2) : text);
const grouped = (text, isAmount) => (isAmount ? rounded(text).replace(/^-?\d{5,}/, (digits) => digits.replace(/\B(?=(\d{3})+$)/g, ",")) : text);

/** `texts`, if given, are shown in place of `rows`, whose plain values still decide the order. */
export function table(columns, rows, amounts = [], texts = null) {
  const figures = columns.map((_, at) => columns.length > 1 && rows.some((row) => row[at]) && rows.every((row) => !row[at] || isNumber(row[at])));
  const shownAs = new Map(rows.map((row, at) => [row, texts?.[at] ?? row.map((text, column) => grouped(text, amounts[column]))]));
  const cell = (text, at) => h("td", { class: figures[at] ? "figure" : text.length < 17 && "short" }, text);
  const body = h("tbody");
  const draw = (shown) => fill(body, shown.map((row) => h("tr", null, shownAs.get(row).map(cell))));
  const heads = columns.map((name, at) => {
    const onclick = () => {
      const sign = heads[at].ariaSort === "ascending" ? -1 : 1;
      heads.forEach((head) => head.removeAttribute("aria-sort"));
      heads[at].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      draw([...rows].sort((a, b) => !a[at] - !b[at] || sign * compare(a[at], b[at])));
    };
    return h("th", { scope: "col", class: figures[at] && "figure" }, h("button", { onclick }, name));
  });
  draw(rows);
  return h("div", { class: "scroll", tabindex: 0 }, h("table", null, h("thead", null, h("tr", null, heads)), body));
}

function chart(columns, rows, texts, ordered) {
  const top = Math.max(...rows.map((row) => Number(row[1]))) || 1;
  const plain = (figure) => Number(figure).toLocaleString(language(), { maximumFractionDigits: figure < 1 ? 6 : 2 });
  const bars = rows.map(([name, figure], at) => ({ name: name || t("blank"), figure, text: figure === "" ? "–" : (texts?.[at][1] ?? plain(figure)) }));
  if (!ordered) bars.sort((a, b) => b.figure - a.figure);
  const room = Math.max(7.5, ...bars.map(({ text }) => 0.65 * text.length + 1));
  const bar = ({ name, figure, text }) => [
    h("dt", null, name),
    h("dd", null, h("span", { class: "bar", style: { width: `calc((100% - ${room}em) * ${figure / top})` } }), text),
  ];
  return h("figure", null, h("figcaption", null, columns[1]), h("dl", { class: "bars" }, bars.map(bar)));
}

function chartOrTable(drawChart, drawTable) {
  const holder = h("div");
  const toggle = h("button", { class: "plain", onclick: () => draw(toggle.textContent === t("asChart")) });
  function draw(asChart) {
    fill(holder, asChart ? drawChart() : drawTable());
    toggle.textContent = t(asChart ? "asTable" : "asChart");
  }
  draw(true);
  return [holder, toggle];
}

export function answer(candidate) {
  const { shape, columns, amounts, size, texts, ordered, time } = candidate;
  const rows = candidate.rows.map((row) => row.map((cell) => cell?.label ?? ""));
  const first = (at) => texts?.[0][at] ?? grouped(rows[0][at], amounts[at]);
  const drawTable = () => table(columns, rows, amounts, texts);
  if (shape === "none") return h("p", { class: "value" }, t("none"));
  if (shape === "value") return h("p", { class: rows[0][0].length > 80 ? "value long" : "value" }, first(0));
  if (shape === "record") return h("dl", { class: "record" }, columns.map((name, at) => [h("dt", null, name), h("dd", null, first(at) || "–")]));
  const isDated = rows.every(([name]) => /^\d{4}(-|$)/.test(name));
  if (shape === "chart") return chartOrTable(() => chart(columns, rows, texts, ordered || isDated), drawTable);
  if (shape === "trend") return chartOrTable(() => trend(columns, rows, texts, time), drawTable);
  return [drawTable(), quiet(size > rows.length ? t("someRows", size, rows.length) : t("rows", size))];
}
