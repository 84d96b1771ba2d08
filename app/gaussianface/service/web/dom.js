export const byId = (id) => document.getElementById(id);

/** Children that are strings become text, never markup. */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}
