// The name, logo and colour that a collection's face checks show.
import { Problem, json } from "../../core/api.js";
import { collectionPath } from "../../core/collections.js";
import { button, card, errorLine, field, fill, form, h, statusLine, textInput } from "../../core/dom.js";
import { change } from "../../core/requests.js";

const USUAL_COLOUR = "#2456c9", MOST_LOGO_BYTES = 2 ** 20;

const dataUrlOf = (file) => new Promise((resolve, reject) => Object.assign(new FileReader(), {
  onload: ({ target }) => resolve(target.result),
  onerror: () => reject(new Problem({ detail: "This file cannot be read.", field: "logo" })),
}).readAsDataURL(file));

export function brandCard({ caller, collection }) {
  const name = textInput({ name: "display_name", dir: "auto", maxLength: 200 });
  const file = h("input", { name: "logo", type: "file", accept: "image/png, image/jpeg, image/webp" });
  const colour = h("input", { name: "colour", type: "color" });
  const [submit, status, error, logo] = [h("button.primary", {}, "Save the look"), statusLine(), errorLine(), h("div.row")];
  const edited = new Set();

  function showLogo(picture) {
    const remove = button("Remove the logo", () => change(remove, error, async () => {
      showLogo((await send({ logo: null })).logo);
      file.focus();
    }));
    fill(logo, picture && [h("img", { src: picture, alt: "The present logo", height: 48 }), remove]);
  }

  function show(stored) {
    edited.clear();
    [name.value, colour.value, file.value] = [stored.display_name ?? "", stored.colour ?? USUAL_COLOUR, ""];
    showLogo(stored.logo);
  }

  const send = (changes) => json("PATCH", collectionPath(collection.collection_id), { json: changes });

  async function save() {
    const [picture] = file.files;
    if (picture?.size > MOST_LOGO_BYTES) throw new Problem({ detail: "A logo's file may have at most 1 MB.", field: "logo" });
    const given = { display_name: name.value, colour: colour.value, logo: picture && (await dataUrlOf(picture)) };
    show(await send(Object.fromEntries([...edited].map((each) => [each, given[each]]))));
    fill(status, "Saved.");
  }

  const inputs = h("fieldset.stack", { disabled: Boolean(caller.groups) },
    field("Name that people see", name),
    field("Logo", file, "A PNG, JPEG or WebP file of up to 1 MB. It is shown on white."),
    logo,
    field("Colour of the buttons", colour));
  inputs.oninput = ({ target }) => {
    edited.add(target.name);
    fill(status);
  };
  show(collection);
  return card("Look of the face check", form("stack", () => change(submit, error, save), inputs,
    !caller.groups && h("div.row", {}, submit, status), error));
}
