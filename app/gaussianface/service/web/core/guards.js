// Page-wide guards against slips of the hand.
import { dismissNotice } from "./notice.js";

export function guardAgainstSlips() {
  // A quick reply can arrive between the clicks of a double click, or the repeats of a held key.
  addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button")) swallow(event);
    else if (event.target.closest("a, button")) dismissNotice();
  }, { capture: true });
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") swallow(event);
  }, { capture: true });

  // A file dropped beside its place would replace the page, and what was typed would be lost.
  for (const type of ["dragover", "drop"]) {
    addEventListener(type, (event) => {
      if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
    });
  }
}

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}
