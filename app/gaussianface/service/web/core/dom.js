// Build elements. Strings always become text, never markup.
export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat().filter((child) => child || child === 0);
let fieldCount = 0;

/** An element from a name with classes, such as "p.error", its properties and its children. */
export function h(selector, properties = {}, ...children) {
  const [element, ...classes] = selector.split(".");
  const made = document.createElement(element);
  made.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") made.setAttribute(name, value);
    else made[name] = value;
  }
  made.append(...present(children));
  return made;
}

/** Replace an element's children, leaving out those that are null, false or empty. */
export const fill = (parent, ...children) => parent.replaceChildren(...present(children));

export const button = (label, onclick, kind = "") =>
  h(`button.${kind}`, { type: "button", onclick }, label);

/** A user's text, isolated so that a right-to-left name does not reorder its neighbours. */
export const isolated = (text) => h("bdi", {}, text);

export const tag = (text, tone = "") => h(`span.tag.${tone}`, {}, text);
export const errorLine = () => h("p.error", { role: "alert" });
export const statusLine = () => h("p.quiet", { role: "status" });

/** A view's title, which takes the focus on arrival, with any controls beside it. */
export const heading = (title, ...beside) =>
  h("div.heading", {}, h("h1", { tabIndex: -1 }, title), ...beside);

export const card = (title, ...children) =>
  h("section.card.stack", { "aria-label": title }, h("h2", { tabIndex: -1 }, title), ...children);

export const textInput = (properties = {}) =>
  h("input", { autocomplete: "off", autocapitalize: "off", spellcheck: false, ...properties });

/** A menu from `[value, label]` pairs. */
export const menu = (choices) =>
  h("select", {}, choices.map(([value, label]) => new Option(label, value)));

/** A control with its label, and a hint that screen readers read with it. */
export function field(label, control, hint) {
  control.id ||= `field-${++fieldCount}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h("div.field", {},
    h("label", { htmlFor: control.id }, label),
    control,
    hint && h("small", { id: `${control.id}-hint` }, hint));
}

export const checkbox = (label, input) => h("label.check", {}, input, label);

/** A form that calls `submit` once the browser finds its fields valid. */
export function form(classes, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h(`form.${classes}`, { onsubmit }, ...children);
}

/** A list of terms and their values, from an object. Empty values are left out. */
export const facts = (values) => h("dl", {}, ...Object.entries(values)
  .filter(([, value]) => value)
  .map(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]));
