// The Teach view: what waits for approval, the open questions, and the lessons.
import { button, call, get, mayTeach, notify } from "./api.js";
import { fill, fold, h, quiet, section } from "./dom.js";
import { announce, replyCard } from "./reply.js";
import { moment, t } from "./words.js";

const PAGE = 20;
const byline = ({ user, given }) => `${user ?? t("someone")} · ${moment(given)}`;
const item = (text, ...buttons) => h("li", null, h("div", null, text), h("div", { class: "row" }, buttons));

export async function teachView(page) {
  if (!mayTeach()) return fill(page, h("h1", null, t("teach")), quiet(t("teachersOnly")));
  const [waiting, desk, open, lessons] = [h("div"), h("div"), h("div"), h("div")];
  const shown = { groups: PAGE, lessons: PAGE };

  function suggestion(given) {
    const approve = async () => {
      announce(await call("POST", `suggestions/${given.id}/approve`), refresh);
      await refresh();
    };
    const discard = () => call("DELETE", `suggestions/${given.id}`).then(refresh);
    const said = given.kind === "rejected" ? t("allWrong") : [given.answer || t("none"), given.reading && ` (${given.reading})`];
    const text = [h("strong", null, given.question), h("p", null, "→ ", said), quiet(byline(given))];
    return item(text, button(t("approve"), approve, { class: "confirm" }), button(t("discard"), discard, { class: "plain" }));
  }

  async function answer(question) {
    const card = replyCard(await call("POST", "ask", { question, repeated: true }), { onReply: refresh });
    fill(desk, card, button(t("close"), () => fill(desk), { class: "plain" }));
    card.focus();
  }

  function group({ times, questions }) {
    const [first, ...others] = questions;
    const dismiss = async () => {
      await call("POST", "open-questions/dismiss", { questions: questions.map((entry) => entry.question) });
      await refresh();
      notify(t("dismissed"));
    };
    const alike = ({ question }) => h("li", null, button(question, () => answer(question), { class: "plain" }));
    const isRejected = questions.some((entry) => entry.state === "rejected");
    const text = [
      h("strong", null, first.question),
      quiet([t("times", times), isRejected && t("markedWrong"), moment(first.last)].filter(Boolean).join(" · ")),
      others.length > 0 && fold(t("alike", others.length), () => h("ul", { class: "earlier" }, others.map(alike))),
    ];
    return item(text, button(t("answerIt"), () => answer(first.question)), button(t("dismiss"), dismiss, { class: "plain" }));
  }

  function lesson(given) {
    const undo = async () => {
      await call("DELETE", `lessons/${given.id}`);
      fill(desk);
      await refresh();
      notify(t("undone"));
    };
    const result = given.kind === "rejected" ? t("allWrong") : (given.reading ?? t("unexplained", given.problem));
    const text = [h("strong", null, given.question), h("p", null, `→ ${result}`), quiet(byline(given))];
    return item(text, button(t("undo"), undo, { class: "plain" }));
  }

  function listed(kind, entries, draw, empty) {
    const more = () => {
      shown[kind] += PAGE;
      return refresh();
    };
    if (!entries.length) return quiet(t(empty));
    const items = h("ul", { class: "items card" }, entries.slice(0, shown[kind]).map(draw));
    return [items, entries.length > shown[kind] && button(t("more"), more, { class: "plain" })];
  }

  async function latestLessons() {
    const found = [];
    for (let batch; found.length <= shown.lessons && batch?.length !== 0; found.push(...batch)) {
      batch = await get("lessons", { size: 100, ...(found.length && { before: found.at(-1).id }) });
    }
    return found;
  }

  async function refresh() {
    const [suggestions, groups, taught] = await Promise.all([get("suggestions"), get("open-questions"), latestLessons()]);
    fill(waiting, suggestions.length > 0 && section(t("waiting"), h("ul", { class: "items card" }, suggestions.map(suggestion))));
    fill(open, section(t("open"), listed("groups", groups, group, "noOpen")));
    fill(lessons, section(t("lessons"), listed("lessons", taught, lesson, "noLessons")));
  }

  await refresh();
  fill(page, h("h1", null, t("teach")), desk, waiting, open, lessons);
}
