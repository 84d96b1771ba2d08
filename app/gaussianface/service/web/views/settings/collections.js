// Add and delete collections. Each has its own people, keys and trail.
import { addressOf } from "../../core/address.js";
import { Problem, call, json } from "../../core/api.js";
import { DEFAULT_COLLECTION, collectionPath, reachesAllCollections } from "../../core/collections.js";
import { button, card, errorLine, field, form, h, textInput } from "../../core/dom.js";
import { count } from "../../core/format.js";
import { notify } from "../../core/notice.js";
import { change, sendAndCheck } from "../../core/requests.js";
import { ask } from "../../parts/question.js";

const addressIn = (view, id) => addressOf(view, { collection: id === DEFAULT_COLLECTION ? "" : id });

export function collectionsCard({ collections, signal }) {
  const name = textInput({ name: "collection_id", required: true });
  const [submit, error] = [h("button", {}, "Add collection"), errorLine()];

  function open(id) {
    if (signal.aborted) return;
    history.replaceState(history.state, "", addressIn("settings", id));
    dispatchEvent(new Event("hashchange")); // The address may be the same, and the list is not.
  }

  /** A key that was made for a site of one collection would read the new one too. */
  async function agreesToShare() {
    const names = (await json("GET", "v1/keys")).keys.filter(reachesAllCollections).map((key) => `“${key.name}”`);
    const text = `These named keys manage every collection, so they will read this one too: ${names.join(", ")}. `
      + "If one should not, first revoke it under Keys, and make it again for its own collection.";
    return !names.length || ask({ title: "Add this collection?", text, confirm: "Add it", tone: "primary", signal });
  }

  async function add() {
    if (!(await agreesToShare())) return;
    const made = await json("POST", "v1/collections", { json: { collection_id: name.value.trim() } });
    notify(`You are now in the new collection ${made.collection_id}.`);
    open(made.collection_id);
  }

  async function remove(id) {
    const { subjects } = await json("GET", collectionPath(id));
    const typed = textInput();
    const agreed = await ask({
      title: "Delete this collection?",
      text: `${id} will be deleted, with its ${count(subjects, "person", "people")}, its keys and its trail. `
        + "This cannot be undone.",
      extra: field("Type its name to confirm", typed),
      confirm: "Delete for good",
      signal,
    });
    if (!agreed) return;
    if (typed.value.trim() !== id) throw new Problem({ detail: "The name was different, so nothing was deleted." });
    await sendAndCheck(
      () => call("DELETE", collectionPath(id)),
      () => json("GET", "v1/collections"),
      (left) => !left.collections.some((each) => each.collection_id === id),
    );
    notify(`The collection ${id} is deleted.`);
    open(DEFAULT_COLLECTION);
  }

  function row({ collection_id: id, subjects }) {
    const rowError = errorLine();
    const control = button("Delete", () => change(control, rowError, () => remove(id)), "small.danger");
    control.ariaLabel = `Delete ${id}`;
    return h("li", {},
      h("div.who", {}, h("a", { href: addressIn("people", id) }, id), h("small", {}, count(subjects, "person", "people"))),
      id !== DEFAULT_COLLECTION && control, rowError);
  }

  return card("Collections",
    h("p.quiet", {}, "A collection keeps one customer's people, keys and trail apart from all others. One site needs no second one."),
    collections.length > 1 && h("ul.items", {}, collections.map(row)),
    form("stack", () => change(submit, error, add),
      field("New collection's name", name, "Letters from A to Z, digits, dots, dashes and underscores."),
      h("div.row", {}, submit), error));
}
