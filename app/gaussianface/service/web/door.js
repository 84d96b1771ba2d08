// The view that enrols, lists and deletes subjects, and tries the door.
import { Problem, call, json } from "./api.js";
import { byId, element } from "./dom.js";
import { PhotoSlot } from "./photo.js";
import { offerRates, say, showVerdict } from "./verdict.js";

const box = byId("door-verdict");
const slot = new PhotoSlot("photo-door", clear);
let latest = 0; // An answer about an earlier photo must not be shown.
let mayList = true;

function pathOf(id) {
  if (/^\.{0,2}$/.test(id)) throw new Problem({ detail: "Enter an id for this person." });
  return `v1/subjects/${encodeURIComponent(id)}`;
}

function clear() {
  latest++;
  byId("door-error").textContent = "";
  say(box, "Nobody at the door", "Add a photo, then enrol it or try the door.");
}

/** `send` makes the call, and `show` presents its result. */
async function withPhoto(failure, send, show) {
  clear();
  const asked = latest;
  slot.error = slot.blob ? "" : "Add a photo here.";
  if (!slot.blob) return;
  say(box, "Working…", "");
  try {
    const result = await send(byId("subject-id").value.trim(), { image: slot.blob });
    if (asked === latest) {
      slot.draw(result.face);
      show(result);
    }
  } catch (problem) {
    if (asked !== latest) return;
    say(box, failure, "See the message beside the photo.", "no_match");
    if (problem.field === "image") slot.error = problem.message;
    else byId("door-error").textContent = problem.message;
  }
  if (mayList) await list();
}

byId("enrol").onclick = () => withPhoto(
  "Not enrolled",
  (id, images) => json("POST", `${pathOf(id)}/faces`, images),
  ({ subject_id, warnings }) => {
    say(box, `Enrolled ${subject_id}`, "A template is stored, and the photo is not.", "", warnings);
  },
);

byId("try-door").onclick = () => withPhoto(
  "Denied",
  (id, images) => {
    const fmr = byId("door-rate").value;
    return json("POST", id ? `${pathOf(id)}/verify` : "v1/identify", images, fmr ? { fmr } : {});
  },
  (verdict) => showVerdict(box, verdict, {
    match: `Admitted: ${verdict.subject_id}`,
    uncertain: "Denied: not sure",
    no_match: "Denied",
  }),
);

async function list(cursor) {
  try {
    const page = await json("GET", "v1/subjects", undefined, cursor ? { cursor } : {});
    if (!cursor) byId("subjects").replaceChildren();
    byId("subjects").append(...page.subjects.map(row));
    byId("subjects-title").textContent = `Subjects (${page.total})`;
    byId("subjects-error").textContent = "";
    byId("more").hidden = page.next === null;
    byId("more").onclick = () => list(page.next);
  } catch (problem) {
    mayList = problem.code !== "forbidden";
    byId("subjects").replaceChildren();
    byId("subjects-error").textContent = problem.message;
  }
}

function row({ subject_id: id, faces, locked_until, needs_reenrolment }) {
  const facts = [
    faces.length === 1 ? "1 face" : `${faces.length} faces`,
    locked_until && "locked",
    needs_reenrolment && "should enrol again",
  ];
  const about = element("div", id, element("small", facts.filter(Boolean).join(", ")));
  const item = element("li", about);
  if (locked_until) item.append(action("Unlock", id, "/lock"));
  item.append(action("Delete", id, "", `Delete ${id} and all their templates?`));
  return item;
}

function action(name, id, below, question) {
  const button = element("button", name);
  button.ariaLabel = `${name} ${id}`;
  button.onclick = async () => {
    if (question && !confirm(question)) return;
    try {
      await call("DELETE", pathOf(id) + below);
      clear();
      await list();
      byId("subjects-title").focus(); // The button that had the focus is gone.
    } catch (problem) {
      byId("subjects-error").textContent = problem.message;
    }
  };
  return button;
}

export const doorView = {
  configure(card) {
    offerRates(byId("door-rate"), card.min_fmr[card.default_method]);
    mayList = true;
  },
  enter: () => list(),
  leave: () => slot.stopCamera(),
};

clear();
