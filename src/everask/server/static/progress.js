// The Progress view: what was asked and learned over time.
import { table } from "./answer.js";
import { get } from "./api.js";
import { fill, fold, h, item, quiet, section } from "./dom.js";
import { language, number, percent, t, topicName } from "./words.js";

const [DAY, MOST_BARS] = [86_400_000, 30];
const MEASURES = {
  asked: { of: (span) => span.asked, show: number },
  confident: { of: (span) => span.confident / span.asked, show: percent, top: 1 },
  confirmed: { of: (span) => span.confirmed / span.judged, show: percent, top: 1, note: "judged" },
  templates: { of: (span) => span.templates, show: number, note: "lessons" },
};

/** The last `count` days up to today, quiet ones included. */
function lastDays(days, count) {
  const today = Math.max(Math.floor(Date.now() / DAY) * DAY, Date.parse(days.at(-1).date));
  const known = new Map(days.map((day) => [day.date, day]));
  const length = count ?? Math.max(7, 1 + (today - Date.parse(days[0].date)) / DAY);
  return Array.from({ length }, (_, at) => {
    const date = new Date(today - (length - 1 - at) * DAY).toISOString().slice(0, 10);
    const { lessons = 0, templates = 0 } = date > days.at(-1).date ? days.at(-1) : {};
    return known.get(date) ?? { date, asked: 0, confident: 0, judged: 0, confirmed: 0, lessons, templates };
  });
}

function together(days) {
  const sum = (name) => [name, days.reduce((total, day) => total + day[name], 0)];
  return { ...days.at(-1), date: days[0].date, ...Object.fromEntries(["asked", "confident", "judged", "confirmed"].map(sum)) };
}

function spans(days) {
  const size = Math.ceil(days.length / MOST_BARS);
  return Array.from({ length: Math.ceil(days.length / size) }, (_, at) => together(days.slice(at * size, (at + 1) * size)));
}

function tile(name, whole, parts) {
  const { of, show, note, top = Math.max(1, ...parts.map(of)) } = MEASURES[name];
  const day = (span) => new Date(span.date).toLocaleDateString(language(), { month: "short", day: "numeric", timeZone: "UTC" });
  const column = (span) =>
    h("div", { title: `${day(span)}: ${show(of(span))}` }, h("span", { style: { height: percent(of(span) / top || 0) } }));
  return h(
    "section",
    { class: "card" },
    h("h2", null, t(name)),
    h("p", { class: "value" }, show(of(whole))),
    quiet(t(`${name}Note`, whole[note])),
    h("div", { class: "columns", role: "img", "aria-label": t(name), "data-top": show(top) }, parts.map(column)),
    h("div", { class: "axis quiet" }, h("span", null, day(parts[0])), h("span", null, day(parts.at(-1)))),
  );
}

function weakTopics(standings) {
  const row = ({ topic, owner, asked, failed }) => {
    const link = h("a", { href: `#teach?${new URLSearchParams({ topic: JSON.stringify(topic) })}` }, topicName(topic));
    const meter = h("meter", { value: failed, max: asked, "aria-label": topicName(topic) });
    return item([link, owner && quiet(owner)], quiet(t("failed", failed, asked)), meter);
  };
  const weak = standings.filter(({ failed }) => failed).slice(0, 10);
  return weak.length > 0 && section(t("weakTopics"), h("ul", { class: "items card weak" }, weak.map(row)));
}

export async function progressView(page) {
  const days = await get("progress");
  const heading = h("h1", null, t("progress"));
  if (!days.length) return fill(page, heading, quiet(t("noActivity")));
  const body = h("div");
  function draw() {
    const period = lastDays(days, Number(select.value) || null);
    const parts = spans(period);
    const rows = parts.map((span) => [span.date, ...Object.values(MEASURES).map(({ of, show }) => show(of(span)))]);
    fill(
      body,
      h("div", { class: "tiles" }, Object.keys(MEASURES).map((name) => tile(name, together(period), parts))),
      fold(t("asTable"), () => table([t("date"), ...Object.keys(MEASURES).map((name) => t(name))], rows.reverse())),
    );
  }
  const options = [0, 7, 30, 90].map((count) => h("option", { value: count }, count ? t("days", count) : t("always")));
  const select = h("select", { "aria-label": t("period"), onchange: draw }, options);
  draw();
  fill(page, h("div", { class: "top" }, heading, select), body);
  page.append(h("div", null, weakTopics(await get("topics/standings"))));
}
