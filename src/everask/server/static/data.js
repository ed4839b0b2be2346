// The Data view: what can be asked.
import { button, call, get, notify, session } from "./api.js";
import { fill, h, quiet, section } from "./dom.js";
import { moment, number, t } from "./words.js";

const PAGE = 60;

function classCard({ label, iri, count, samples, properties }) {
  return h(
    "li",
    { class: "card" },
    h("div", { class: "top" }, h("h3", { title: iri }, label), h("span", { class: "quiet" }, number(count))),
    h("p", null, samples.join(", ")),
    h("ul", { class: "tags" }, properties.slice(0, 16).map((name) => h("li", null, name))),
  );
}

function propertyRow({ label, iri, count, holds, samples }) {
  const examples = samples.slice(0, 2).map(([subject, value]) => h("p", null, h("span", { class: "quiet" }, `${subject} → `), value));
  const about = quiet(`${number(count)} · ${t(`holds ${holds}`)}`);
  return h("li", null, h("div", null, h("strong", { title: iri }, label), about), h("div", null, examples));
}

function paged(title, entries, draw, kind, size = PAGE) {
  const more = h("button", { class: "plain", onclick: () => whole.replaceWith(paged(title, entries, draw, kind, size + PAGE)) }, t("more"));
  const whole = section(t(title), h("ul", { class: kind }, entries.slice(0, size).map(draw)), entries.length > size && more);
  return entries.length > 0 && whole;
}

export async function dataView(page) {
  const data = await get("data");
  const body = h("div");
  function draw() {
    const matches = (entry) => entry.label.toLowerCase().includes(filter.value.trim().toLowerCase());
    const classes = paged("classes", data.classes.filter(matches), classCard, "tiles");
    const properties = paged("properties", data.properties.filter(matches), propertyRow, "items card pairs");
    fill(body, classes, properties, !classes && !properties && quiet(t("nothingFound")));
  }
  const filter = h("input", { type: "search", placeholder: t("filter"), "aria-label": t("filter"), oninput: draw });
  draw();
  const summary = t("loaded", data.facts, data.things, moment(data.loaded), data.sources.join(", "));
  const reload = async () => {
    await call("POST", "reload");
    await dataView(page);
    notify(t("reloaded"));
  };
  const top = h("div", { class: "top" }, h("h1", null, t("data")), session.role === "admin" && button(t("reload"), reload));
  fill(page, top, quiet(summary), filter, body);
}
