// The Teach view: what waits for approval, the open questions, and the lessons.
import { act, button, call, get, mayTeach, notify } from "./api.js";
import { fill, fold, h, item, quiet, section } from "./dom.js";
import { announce, replyCard } from "./reply.js";
import { byline, moment, t, topicName } from "./words.js";

const PAGE = 20;

export async function teachView(page, query) {
  if (!mayTeach()) return fill(page, h("h1", null, t("teach")), quiet(t("teachersOnly")));
  const [waiting, desk, open, lessons] = [h("div"), h("div"), h("div"), h("div")];
  const shown = { groups: PAGE, lessons: PAGE };
  const wanted = { topic: query.get("topic") ?? "", owner: "" };
  let [topics, groups] = [[], []];

  /** `options` are pairs of a value and its label. */
  function choice(label, options, value, onchange) {
    const all = options.map(([key, text]) => h("option", { value: key, selected: key === value }, text));
    return h("select", { "aria-label": label, onchange: (event) => onchange(event.target.value) }, all);
  }

  const topicOption = (path) => [JSON.stringify(path), topicName(path)];

  function topicOf(question, path) {
    const correct = async (value) => {
      announce(await call("POST", "topics/of", { question, topic: JSON.parse(value) }), refresh);
      await refresh();
    };
    const options = [...(path.length ? [] : [[]]), ...topics.map(({ topic }) => topic)].map(topicOption);
    return topics.length > 0 && choice(t("topicOf", question), options, JSON.stringify(path), (value) => act(() => correct(value)));
  }

  function showOpen() {
    const within = ({ topic }, path) => (path.length ? path.every((name, at) => topic[at] === name) : !topic.length);
    const present = [[], ...topics.map(({ topic }) => topic)].filter((path) => groups.some((group) => within(group, path)));
    if (!present.some((path) => JSON.stringify(path) === wanted.topic)) wanted.topic = "";
    const owners = [...new Set(groups.map(({ owner }) => owner).filter(Boolean))].sort();
    if (!owners.includes(wanted.owner)) wanted.owner = "";
    const list = h("div");
    const draw = () => {
      const fits = (entry) => (!wanted.topic || within(entry, JSON.parse(wanted.topic))) && [entry.owner, ""].includes(wanted.owner);
      fill(list, listed("groups", groups.filter(fits), group, groups.length ? "nothingFound" : "noOpen"));
    };
    const filter = (name, all, options) =>
      options.length > 0 && choice(t(name), [["", t(all)], ...options], wanted[name], (value) => draw((wanted[name] = value)));
    const filters = [filter("topic", "allTopics", present.map(topicOption)), filter("owner", "allOwners", owners.map((name) => [name, name]))];
    draw();
    fill(open, section(t("open"), groups.length > 0 && topics.length > 0 && h("div", { class: "row wrap bulk" }, filters), list));
  }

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

  function group({ times, topic, owner, questions }) {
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
      h("p", { class: "row topic quiet" }, topicOf(first.question, topic), owner),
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
    let suggestions, taught, withheld;
    [suggestions, groups, topics, taught, withheld] = await Promise.all([get("suggestions"), get("open-questions"), get("topics"), latestLessons(), get("withheld")]);
    const counts = [withheld.lessons, withheld.suggestions, withheld.facts, withheld.questions];
    fill(waiting, suggestions.length > 0 && section(t("waiting"), h("ul", { class: "items card" }, suggestions.map(suggestion))));
    showOpen();
    fill(lessons, section(t("lessons"), listed("lessons", taught, lesson, "noLessons")), counts.some(Boolean) && quiet(t("withheld", ...counts)));
  }

  await refresh();
  const jump = button(`${t("lessons")} ↓`, () => lessons.scrollIntoView(), { class: "plain" });
  fill(page, h("div", { class: "top" }, h("h1", null, t("teach")), jump), desk, waiting, open, lessons);
}
