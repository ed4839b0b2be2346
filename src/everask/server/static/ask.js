// The Ask view.
import { call, clearNotice, form, get } from "./api.js";
import { completing } from "./completion.js";
import { fill, h, quiet, section } from "./dom.js";
import { linkTo, questionLinks, replyCard } from "./reply.js";
import { t } from "./words.js";

const asked = [];

export async function askView(page, query) {
  const { input, field } = completing({ "aria-label": t("question"), placeholder: t("firstQuestion"), enterkeyhint: "go" });
  const heading = h("h1", null, t("welcome"));
  const [result, earlier] = [h("div", { "aria-live": "polite" }), h("div")];
  let last;

  async function ask(question, after) {
    const repeated = !after && history.state?.asked === question;
    // The last answer must not stay on show as if it were this question's.
    const failed = (error) => void fill(result, h("p", { class: "card problem", role: "alert" }, error.message));
    const reply = await call("POST", "ask", { question, after, repeated }).catch(failed);
    if (!reply || !page.isConnected) return;
    // The state marks a page that is reloaded or gone back to, which is no new question.
    const entry = [{ asked: reply.question }, "", linkTo(reply.question)];
    if (new URL(entry[2]).hash === location.hash || query.get("q") === reply.question) history.replaceState(...entry);
    else history.pushState(...entry);
    query = new URLSearchParams();
    last = reply.id;
    heading.className = "hidden";
    input.placeholder = t("nextQuestion");
    if (input.value.trim() === question) input.value = "";
    document.title = `${reply.question} · everask`;
    const rewritten = reply.question !== question && quiet(t("followUp", question));
    fill(result, rewritten, replyCard(reply, { onReply: (again) => (last = again.id) }));
    const others = [...new Set(asked)].filter((text) => text !== reply.question).slice(0, 6);
    fill(earlier, others.length > 0 && section(t("earlier"), questionLinks(others, "earlier")));
    asked.unshift(reply.question);
  }

  function submit() {
    clearNotice();
    return input.value.trim() && ask(input.value.trim(), last);
  }

  const box = form({ class: "row question", role: "search" }, submit, field, h("button", { class: "primary" }, t("ask")));
  fill(page, heading, box, result, earlier);
  if (matchMedia("(hover: hover)").matches) input.focus();
  if (query.get("q")?.trim()) {
    heading.className = "hidden";
    return ask(query.get("q").trim());
  }
  const examples = await get("examples");
  if (!last && examples.length) fill(result, section(t("examples"), questionLinks(examples, "examples")));
}
