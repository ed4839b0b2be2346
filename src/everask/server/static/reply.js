// One reply: its answer, how it was read, its facts, and the ways to correct it.
import { answer, table } from "./answer.js";
import { button, call, form, get, notify, save } from "./api.js";
import { completing } from "./completion.js";
import { fill, fold, h, quiet, section } from "./dom.js";
import { MOST_FACTS, picture } from "./picture.js";
import { percent, t } from "./words.js";

export const linkTo = (question) => new URL(`#ask?${new URLSearchParams({ q: question })}`, location).href;

/** Says what a lesson taught. `after` runs once it has been undone. */
export function announce(lesson, after) {
  const undo = async () => {
    await call("DELETE", `lessons/${lesson.id}`);
    await after();
    notify(t("undone"));
  };
  if (lesson.kind === "rejected") notify(t("rejected"), { undo });
  else if (!lesson.reading) notify(t("unexplained", lesson.problem), { undo, tone: "doubtful" });
  else {
    const lines = [t({ topic: "sorted", defined: "defined" }[lesson.kind] ?? "learned", lesson.question, lesson.reading), !lesson.exact && t("inexact"), lesson.phrases.join(" · ")];
    notify(lines, { undo, tone: lesson.exact ? "good" : "doubtful" });
  }
}

export const quotation = ({ sentence, document, place }) =>
  h("blockquote", null, sentence, " ", h("cite", null, [document, place].filter(Boolean).join(", ")));

function download(reply) {
  const name = reply.question.replace(/[^\p{L}\p{N}]+/gu, " ").trim().slice(0, 60);
  return save(`replies/${reply.id}/0/csv`, `${name || "answer"}.csv`);
}

async function share(reply) {
  const link = linkTo(reply.question);
  // Browsers offer the clipboard only on HTTPS and localhost.
  const copied = await navigator.clipboard?.writeText(link).then(() => true, () => false);
  notify(copied ? t("copied") : link);
}

function marked(marks) {
  const piece = ({ text, kind, meaning }) => {
    if (!kind) return text;
    const note = meaning && meaning.toLowerCase() !== text.toLowerCase() ? meaning : t(kind);
    return h("span", { class: `mark ${kind}` }, h("mark", null, text), h("small", { title: note }, note));
  };
  return h("p", { class: "marks" }, marks.map(piece));
}

function conditions(list, give) {
  const editor = h("div");
  const edit = (condition, to) => give({ choice: 0, edit: { condition, to } });
  function open({ text, change, options }, at) {
    const { input, field } = completing({ "aria-label": t("change", text), placeholder: t(`to ${change}`) });
    const typed = form({ class: "row" }, () => edit(at, input.value), field, h("button", null, t("apply")));
    const choices = options.map(({ label, value }) => button(label, () => edit(at, value)));
    fill(editor, h("div", { class: "editor" }, choices.length > 0 && h("div", { class: "row wrap" }, choices), typed));
    input.focus();
  }
  const icon = (symbol, label, work) => button(symbol, work, { class: "icon", "aria-label": label, title: label });
  const chip = (condition, at) =>
    h(
      "li",
      null,
      h("span", null, condition.text),
      ["order", "ranking"].includes(condition.change) && icon("⇅", t("reverse", condition.text), () => edit(at, "reverse")),
      condition.change && condition.change !== "order" && icon("✎", t("change", condition.text), () => open(condition, at)),
      condition.droppable && icon("×", t("drop", condition.text), () => edit(at, null)),
    );
  return list.length > 0 && [quiet(t("nearMiss")), h("ul", { class: "conditions" }, list.map(chip)), editor];
}

function corrections(reply, give) {
  const other = (candidate, index) => {
    const whole = async () => answer(await call("GET", `replies/${reply.id}/${index + 1}`));
    const isLong = candidate.size > 4 || candidate.columns.length > 1;
    const text = [h("strong", null, candidate.brief), quiet(candidate.reading), isLong && fold(t("showAll"), whole)];
    return h("li", null, h("div", null, text), button(t("right"), () => give({ choice: index + 1 })));
  };
  const labels = { "aria-label": t("rightAnswer"), placeholder: t("severalAnswers") };
  const { input, field } = completing(labels, (text) => text.match(/^(.*[|,，、])?/s)[0]);
  const typed = () => {
    const answers = input.value.split("|").map((text) => text.trim()).filter(Boolean);
    return answers.length && give({ answers });
  };
  return [
    h("ul", { class: "items" }, reply.candidates.slice(1).map(other)),
    form({ class: "row" }, typed, field, h("button", null, t("giveAnswer"))),
    reply.candidates.length > 0 && button(t("noneRight"), () => give({ none_is_right: true }), { class: "plain" }),
  ];
}

/** A choice defines the word. Where that waits for a teacher, its answer is shown here meanwhile. */
function clarification({ id, clarification: { question, choices } }, give) {
  const chosen = h("div");
  const choose = async (candidate) => {
    await give({ choice: candidate, clarifies: true });
    if (!chosen.isConnected) return;
    const shown = await call("GET", `replies/${id}/${candidate}`);
    fill(chosen, answer(shown), quiet(shown.reading));
  };
  const buttons = choices.map(({ label, candidate }) => button(label, () => choose(candidate), { class: "confirm" }));
  const none = button(t("noneOfThese"), () => holder.remove(), { class: "plain" });
  const holder = h("div", { class: "clarification", role: "group", "aria-label": question }, h("h3", null, question), h("div", { class: "row wrap" }, buttons, none), chosen);
  return holder;
}

function facts({ evidence, rows }) {
  const lines = evidence.map((fact) => [fact.subject.label, fact.predicate.label, fact.object.label]);
  const answers = new Set(rows.flat().map((cell) => cell?.value));
  const list = fold(t("factList", lines.length), () => table([t("subject"), t("propertyColumn"), t("value")], lines));
  return lines.length > 0 && section(t(lines.length > MOST_FACTS ? "someFacts" : "facts"), picture(evidence, answers, t("facts")), list);
}

export const questionLinks = (questions, kind) =>
  h("ul", { class: kind }, questions.map((text) => h("li", null, h("a", { href: linkTo(text) }, text))));

/** Filled in later, so that the reply does not wait for it. */
function related(question) {
  const holder = h("section", { class: "related", hidden: true });
  const show = (found) => (fill(holder, h("h2", null, t("related")), questionLinks(found, "earlier")).hidden = !found.length);
  get("related", { question }).then(show, () => show([]));
  return holder;
}

const query = (name, text) => text && h("section", null, fold(name, () => h("pre", { tabindex: 0 }, text)));

function verdict(reply, best) {
  if (!reply.confident) return h("p", { class: "doubt" }, h("strong", null, t("unsure")), reply.reason);
  const text = best.source === "lesson" ? t("taught") : t("sure", percent(Math.min(best.confidence, 0.99)));
  return h("span", { class: "badge" }, text);
}

/** `onReply` hears of each reply that replaces this one, after a lesson or its undoing. */
export function replyCard(first, { onReply }) {
  const card = h("article", { tabindex: -1 });

  async function replace(reply) {
    draw(reply);
    card.focus({ preventScroll: true });
    if (card.getBoundingClientRect().top < 0) card.scrollIntoView();
    await onReply(reply);
  }

  function draw(reply) {
    async function give(feedback) {
      const given = await call("POST", "feedback", { reply: reply.id, show: true, ...feedback });
      if (given.suggestion) {
        const undo = () => call("DELETE", `suggestions/${given.suggestion.id}`).then(() => notify(t("undone")));
        const { reading, answer } = given.suggestion;
        return notify([t("suggested"), feedback.edit && `${reading}: ${answer}`], { undo });
      }
      const askAgain = () => call("POST", "ask", { question: reply.question, repeated: true }).then(replace);
      announce(given.lesson, askAgain);
      await replace(given.reply);
    }

    const [best] = reply.candidates;
    const isTaught = reply.confident && best.source === "lesson";
    const actions = h(
      "div",
      { class: "row wrap actions" },
      best && !isTaught && button(`✓ ${t("right")}`, () => give({ choice: 0 }), { class: "confirm" }),
      best && button(t("download"), () => download(reply), { class: "plain" }),
      button(t("copyLink"), () => share(reply), { class: "plain" }),
    );
    card.className = reply.confident ? "card reply sure" : "card reply unsure";
    fill(
      card,
      h("div", { class: "top" }, h("h2", null, reply.question), verdict(reply, best)),
      reply.clarification && clarification(reply, give),
      best && h("div", { class: "answer" }, !reply.confident && h("h3", null, t("guess")), answer(best), best.quotes.slice(0, 3).map(quotation)),
      actions,
      !reply.confident && related(reply.question),
      best && section(t("howRead"), marked(best.marks), h("p", { class: "reading" }, best.reading), conditions(best.conditions, give)),
      !reply.confident && section(t("helpMe"), corrections(reply, give)),
      best && facts(best),
      reply.confident && h("section", null, fold(t("notRight"), () => corrections(reply, give))),
      query("SQL", best?.sql),
      query("SPARQL", best?.sparql),
    );
  }

  draw(first);
  return card;
}
