// Add a person who has no face yet.
import { Problem, subjectPath } from "../core/api.js";
import { errorLine, field, form, h, heading, textInput } from "../core/dom.js";
import { notify } from "../core/notice.js";
import { backLink } from "../core/places.js";
import { change, sendAndCheck } from "../core/requests.js";
import { OWN_ID } from "../core/wording.js";
import { nameHolder, takeFromReader } from "../parts/badges.js";
import { DetailFields } from "../parts/detail-fields.js";
import { itemsIn, listInput } from "../parts/list-input.js";
import { addressFor, personLink, personText } from "../parts/subject-labels.js";

export function addView({ api, caller, signal }) {
  const id = textInput({ name: "subject_id", required: true, pattern: ".*\\S.*" });
  const [badges, details] = [takeFromReader(listInput("badges")), new DetailFields(caller.time_zone, caller.groups)];
  const [submit, error] = [h("button.primary", {}, "Add person"), errorLine()];

  async function add() {
    details.validity.check();
    const [subjectId, listed] = [id.value.trim(), itemsIn(badges)];
    const json = { ...details.values(), ...(listed.length > 0 && { badges: listed }) };
    let person = await api.findSubject(subjectId);
    if (person) { // The request would change them.
      const detail = `${personText(person)} has this id already. ${OWN_ID}`;
      throw new Problem({ detail, field: "subject_id", link: personLink(person, "Open them") });
    }
    await sendAndCheck(
      () => api.call("PUT", subjectPath(subjectId), { json }),
      async () => (person = await api.findSubject(subjectId)),
      Boolean,
    ).catch((problem) => nameHolder(api, json.badges ?? [subjectId], problem));
    notify(`${subjectId} is added.`);
    if (person && !signal.aborted) location.replace(addressFor("person", person));
  }

  const editor = form("card.stack", () => id.reportValidity() && change(submit, error, add),
    h("p", {}, "No door admits them yet. Next you can add a face, send them a link to enrol, or admit them by badge alone."),
    h("div.fields", {},
      field("Subject id", id, "Such as their staff number."),
      field("Badges", badges, "With commas between them. With none, the id is their badge.")),
    details.element, submit, error);
  editor.noValidate = true; // `check` explains a wrong date better than the browser does.
  return h("section.narrow", {}, backLink("people", "Back to people"), heading("Add a person"), editor);
}
