// A text field that offers the data's names while one types.
import { get } from "./api.js";
import { fill, h } from "./dom.js";

let fields = 0;

/** `before` gives the start of the text that is not to be completed. */
export function completing(attributes, before = () => "") {
  const id = `names${++fields}`;
  const list = h("ul", { id, role: "listbox", class: "names", hidden: true, "aria-label": attributes["aria-label"] });
  const roles = { role: "combobox", "aria-controls": id, "aria-autocomplete": "list", "aria-expanded": "false" };
  const input = h("input", { autocomplete: "off", maxlength: 1000, required: true, ...roles, ...attributes });
  let [offers, active, timer, turn] = [[], -1];

  function draw(found, at = -1) {
    [offers, active] = [found, at];
    const option = (offer, index) => {
      const onmousedown = (event) => {
        event.preventDefault();
        take(offer);
      };
      const state = { id: `${id}-${index}`, role: "option", "aria-selected": String(index === active), onmousedown };
      return h("li", state, offer.name, h("small", null, offer.kind));
    };
    fill(list, offers.map(option)).hidden = !offers.length;
    input.setAttribute("aria-expanded", String(offers.length > 0));
    input.setAttribute("aria-activedescendant", active < 0 ? "" : `${id}-${active}`);
  }

  function close() {
    clearTimeout(timer);
    turn = null;
    draw([]);
  }

  function take(offer) {
    input.value = before(input.value) + offer.text;
    close();
  }

  async function offer() {
    const mine = (turn = {});
    const found = await get("complete", { text: input.value.slice(before(input.value).length) }).catch(() => []);
    if (turn === mine) draw(found);
  }

  function later(event) {
    close();
    if (!event.isComposing) timer = setTimeout(offer, 90);
  }

  function onKey(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && offers.length) draw(offers, ((active < 0 && step < 0 ? 0 : active) + step + offers.length) % offers.length);
    else if (["Enter", "Tab"].includes(event.key) && active >= 0) take(offers[active]);
    else return ["Enter", "Escape"].includes(event.key) && close();
    event.preventDefault();
  }

  input.addEventListener("input", later);
  input.addEventListener("compositionend", later);
  input.addEventListener("keydown", onKey);
  input.addEventListener("blur", close);
  return { input, field: h("div", { class: "field" }, input, list) };
}
