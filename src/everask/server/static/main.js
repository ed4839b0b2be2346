// The frame of the page: signing in, the header, and which view is shown.
import { button, clearNotice, form, get, session } from "./api.js";
import { askView } from "./ask.js";
import { dataView } from "./data.js";
import { fill, h, quiet } from "./dom.js";
import { factsView } from "./facts.js";
import { progressView } from "./progress.js";
import { teachView } from "./teach.js";
import { language, t } from "./words.js";

const VIEWS = { ask: askView, teach: teachView, review: factsView, progress: progressView, data: dataView };
const main = document.querySelector("main");

function route() {
  const [path, query] = location.hash.slice(1).split(/\?(.*)/s);
  return { view: Object.hasOwn(VIEWS, path) ? path : "ask", query: new URLSearchParams(query) };
}

function switchTheme() {
  const isDark = (localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  document.documentElement.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
}

function switchLanguage() {
  localStorage.language = language() === "zh" ? "en" : "zh";
  return show();
}

function signOut() {
  localStorage.removeItem("token");
  location.reload();
}

function showHeader(view) {
  const link = (name) => h("a", { href: `#${name}`, "aria-current": name === view && "page" }, t(name));
  const logo = h("img", { src: "static/icon.svg", alt: "" });
  fill(
    document.querySelector("header"),
    h("a", { class: "brand", href: "#ask" }, logo, "everask", h("span", null, session.workspace)),
    session.role && h("nav", { "aria-label": t("views") }, Object.keys(VIEWS).map(link)),
    h(
      "div",
      { class: "tools" },
      session.has_token && button(t("signOut"), signOut, { class: "plain", title: session.user }),
      button(t("otherLanguage"), switchLanguage, { class: "plain" }),
      button("◐", switchTheme, { class: "icon", "aria-label": t("theme"), title: t("theme") }),
    ),
  );
}

function signIn() {
  const input = h("input", { type: "password", "aria-label": t("token"), placeholder: t("token"), required: true });
  const submit = () => {
    localStorage.token = input.value.trim();
    return show();
  };
  const problem = localStorage.token && h("p", { class: "problem", role: "alert" }, t("badToken"));
  localStorage.removeItem("token");
  queueMicrotask(() => input.focus());
  const fields = form({ class: "row" }, submit, input, h("button", { class: "primary" }, t("signIn")));
  return h("div", { class: "card narrow" }, h("h1", null, t("signIn")), quiet(t("tokenHint")), fields, problem);
}

async function show() {
  const { view, query } = route();
  // Each showing has its own element, so that a slow view cannot draw over a later one.
  const page = h("div", { class: view }, quiet(t("loading")));
  document.documentElement.lang = language() === "zh" ? "zh-Hans" : "en";
  document.title = `${t(view)} · everask`;
  fill(main, page);
  clearNotice();
  try {
    Object.assign(session, await get("session"));
    showHeader(view);
    await VIEWS[view](page, query);
  } catch (error) {
    showHeader(view);
    fill(page, error.status === 401 ? signIn() : h("p", { class: "problem", role: "alert" }, error.message));
  }
}

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  show();
});
show();
