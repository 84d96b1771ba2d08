// A person's badges: give one, and take back one that is lost or returned.
import { Problem } from "../../core/api.js";
import { button, card, checkbox, errorLine, field, fill, form, h, isolated, textInput } from "../../core/dom.js";
import { change } from "../../core/requests.js";
import { nameHolder } from "../../parts/badges.js";
import { ask } from "../../parts/question.js";
import { personText } from "../../parts/subject-labels.js";

export function badgesCard(person) {
  const [list, input] = [h("ul.items"), textInput({ name: "badges", required: true, pattern: ".*\\S.*" })];
  const [submit, error] = [h("button", {}, "Add badge"), errorLine()];

  /** The service takes the whole list, so it is read first. An old one could bring a lost badge back. */
  async function send(badge, held) {
    const subject = await person.reload();
    if (!subject) return;
    if (held && subject.badges.includes(badge)) throw new Problem({ detail: "They hold this badge already.", field: "badges" });
    const badges = held ? [...subject.badges, badge] : subject.badges.filter((each) => each !== badge);
    await person.apply(() => person.send("PATCH", { json: { badges } }), (after) => after?.badges.includes(badge) === held);
  }

  // On a slow line two changes could overlap, and each would undo the other.
  let latest = Promise.resolve();
  function setHeld(badge, held) {
    const run = () => send(badge, held);
    latest = latest.then(run, run);
    return latest;
  }

  async function add() {
    const badge = input.value.trim().normalize();
    input.select(); // A reader types the next badge over this one.
    await setHeld(badge, true).catch((problem) => nameHolder(person.api, [badge], problem));
    input.value = "";
  }

  async function takeBack(badge) {
    const text = `The badge ${badge} stops working at once, and can be given to somebody else. `
      + `${personText(person.subject)} keeps their faces, their trail and any other badges.`;
    if (!(await ask({ title: "Is this badge lost or returned?", text, confirm: "Stop this badge", signal: person.signal }))) return;
    await setHeld(badge, false);
    input.focus({ preventScroll: true }); // The button is gone, and a new badge often follows.
  }

  function row(badge, isId) {
    const control = button("Lost or returned", () => change(control, error, () => takeBack(badge)), "small");
    control.ariaLabel = `Lost or returned: ${badge}`;
    return h("li", {}, h("div.who", {}, isolated(badge), isId && h("small", {}, "Their id serves as their badge.")), control);
  }

  const alone = h("input", { type: "checkbox" });
  alone.onclick = (event) => {
    event.preventDefault(); // The box shows what is stored.
    const wanted = !person.subject.badge_alone;
    change(alone, error, async () => {
      const text = `Anybody who has a badge of ${personText(person.subject)} will get in, at every door that this person may use. `
        + "Logins still need a face.";
      if (wanted && !(await ask({ title: "Admit them with no face?", text, confirm: "Admit by badge alone", signal: person.signal }))) return;
      await person.apply(() => person.send("PATCH", { json: { badge_alone: wanted } }), (after) => after?.badge_alone === wanted);
    });
  };

  let shown;
  function show({ badges, id_is_badge: isId, badge_alone: isAlone }) {
    alone.checked = isAlone;
    const current = JSON.stringify([badges, isId]);
    if (current === shown) return; // New rows would drop the keyboard's focus.
    shown = current;
    fill(list, badges.length ? badges.map((badge) => row(badge, isId))
      : h("li.quiet", {}, "They have no badge, so only a door that searches everyone can admit them."));
  }

  const editor = form("stack", () => change(submit, error, add),
    field("New badge", input, "Type its number, or show it to a reader."), h("div.row", {}, submit));
  return { element: card("Badges", list, checkbox("Admit by badge alone, with no face", alone), editor, error), show };
}
