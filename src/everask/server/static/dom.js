// Building elements. Strings only ever become text nodes, so names and questions cannot become markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const h = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const section = (title, ...children) => h("section", null, h("h2", null, title), children);

export const quiet = (text) => h("p", { class: "quiet" }, text);

export const item = (text, ...buttons) => h("li", null, h("div", null, text), h("div", { class: "row" }, buttons));

/** A fold whose content is made when it is first opened. */
export function fold(title, content, open = false) {
  const body = h("div");
  const load = async () => body.hasChildNodes() || fill(body, await content());
  if (open) load();
  return h("details", { open, ontoggle: load }, h("summary", null, title), body);
}
