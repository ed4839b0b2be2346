// Talking to the server, and telling the user what came of it.
import { fill, h } from "./dom.js";
import { language, t } from "./words.js";

export const session = {};
export const mayTeach = () => session.role !== "ask";

async function request(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  if (localStorage.token) headers.Authorization = `Bearer ${encodeURIComponent(localStorage.token)}`;
  const response = await fetch(`api/${path}`, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error(t("offline"));
  });
  if (response.ok) return response;
  if (response.status === 401 && session.role) location.reload();
  const problem = await response.json().catch(() => ({ error: t("offline") }));
  throw Object.assign(new Error(problem.error), { status: response.status });
}

export async function call(method, path, body) {
  const response = await request(method, path, body);
  return response.status === 204 ? null : response.json();
}

export const get = (path, query) => call("GET", `${path}?${new URLSearchParams({ lang: language(), ...query })}`);

/** Fetched, since a plain link could not carry the token. */
export async function save(path, name) {
  const href = URL.createObjectURL(await (await request("GET", path)).blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const notice = document.getElementById("notice");

export const clearNotice = () => fill(notice);

export function notify(lines, { undo, tone = "good" } = {}) {
  const close = { class: "icon", "aria-label": t("close"), onclick: clearNotice };
  const text = h("div", null, [lines].flat().map((line) => line && h("p", null, line)));
  fill(notice, h("div", { class: `notice ${tone}` }, text, undo && button(t("undo"), undo), h("button", close, "×")));
}

let busy = false;

/** One action at a time, so that a double click is one lesson. A failure is shown, never lost. */
export async function act(work) {
  if (busy) return;
  busy = true;
  document.body.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    notify(error.message, { tone: "bad" });
  } finally {
    busy = false;
    document.body.removeAttribute("aria-busy");
  }
}

export const button = (label, work, attributes) =>
  h("button", { type: "button", onclick: () => act(work), ...attributes }, label);

export function form(attributes, work, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    act(work);
  };
  return h("form", { ...attributes, onsubmit }, children);
}
