// Save a file that is already in memory.
import { h } from "./dom.js";

const URL_LIFETIME_MS = 60_000;

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MS);
}
