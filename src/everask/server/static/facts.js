// The Facts view: accepting or rejecting what documents proposed.
import { button, call, get, mayTeach, notify, save } from "./api.js";
import { fill, h, item, quiet, section } from "./dom.js";
import { quotation } from "./reply.js";
import { byline, percent, t } from "./words.js";

const PAGE = 20;
const triple = ({ subject, predicate, object }) =>
  h("p", { class: "triple" }, h("strong", null, subject.label), h("span", null, predicate.label), h("strong", null, object.label));

export async function factsView(page) {
  const heading = h("h1", null, t("review"));
  if (!mayTeach()) return fill(page, heading, quiet(t("teachersOnly")));
  const sizes = { proposed: PAGE, decided: PAGE };
  let least = 90;

  async function decide(action, ids) {
    await call("POST", "facts", { [action]: ids });
    await refresh();
    if (action === "withdraw") notify(t("undone"));
    else notify(t(`did ${action}`, ids.length), { undo: () => decide("withdraw", ids) });
  }

  const proposal = (fact) =>
    item(
      [
        triple(fact),
        fact.evidence.map(quotation),
        quiet(t("confidence", percent(fact.confidence))),
        fact.clash && h("p", { class: "clash" }, t("clash", fact.clash)),
        fact.questions.slice(0, 2).map((question) => h("p", { class: "wanted" }, t("mayAnswer", question))),
      ],
      button(t("accept"), () => decide("accept", [fact.id]), { class: "confirm" }),
      button(t("reject"), () => decide("reject", [fact.id]), { class: "plain" }),
    );

  const decision = (fact) =>
    item(
      [triple(fact), quiet(`${t(fact.accepted ? "wasAccepted" : "wasRejected")} · ${byline(fact)}`), fact.dormant && h("p", { class: "clash" }, t("dormant", fact.dormant))],
      button(t("withdraw"), () => decide("withdraw", [fact.id]), { class: "plain" }),
    );

  function inBulk(confidences) {
    const chosen = () => Object.keys(confidences).filter((id) => confidences[id] >= least / 100);
    const accept = button("", () => decide("accept", chosen()));
    const update = () => {
      least = Number(slider.value);
      accept.textContent = t("acceptAbove", chosen().length, `${least}%`);
      accept.disabled = !chosen().length;
    };
    const slider = h("input", { type: "range", min: 10, max: 99, value: least, "aria-label": t("leastConfidence"), oninput: update });
    update();
    return h("div", { class: "row wrap bulk" }, slider, accept);
  }

  function listed(kind, entries, total, draw) {
    const more = () => {
      sizes[kind] += 2 * PAGE;
      return refresh();
    };
    return [h("ul", { class: "items card" }, entries.map(draw)), total > entries.length && button(t("more"), more, { class: "plain" })];
  }

  async function refresh() {
    const { proposed, confidences, decided, decisions } = await get("facts", sizes);
    const waiting = Object.keys(confidences).length;
    const download = button(t("downloadRdf"), () => save("facts/rdf", "facts.ttl"), { class: "plain" });
    fill(
      page,
      heading,
      waiting ? section(t("proposed", waiting), inBulk(confidences), listed("proposed", proposed, waiting, proposal)) : quiet(t("noFacts")),
      decisions > 0 && section(t("decided"), listed("decided", decided, decisions, decision), download),
    );
  }

  await refresh();
}
