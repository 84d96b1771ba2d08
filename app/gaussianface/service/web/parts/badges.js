// Fields for badges, and who holds one that is taken.
import { personLink, personText } from "./subject-labels.js";

/** A reader ends each badge with Enter, which must not send a form that is half filled in. */
export function takeFromReader(input) {
  input.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    input.value = input.value.replace(/([^,\s])\s*$/, "$1, ");
  };
  return input;
}

/** Rejects with `problem`. If that is about one of these `badges` being taken, it names the holder. */
export async function nameHolder(api, badges, problem) {
  if (problem.code !== "already_exists" || !problem.message.includes("badge")) throw problem;
  for (const badge of badges) {
    const holder = await api.findBy({ badge }).catch(() => null); // Not every key may ask.
    if (!holder) continue;
    const remedy = problem.field === "badges" ? "Take it back from them first."
      : "This id would be the same badge. Use another id, or give this person a badge of their own.";
    problem.message = `${personText(holder)} holds the badge ${badge}. ${remedy}`;
    problem.link = personLink(holder, "Open the holder");
    break;
  }
  throw problem;
}
