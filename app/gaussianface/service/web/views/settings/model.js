// Where each part of the served model came from, and on what terms.
import { json } from "../../core/api.js";
import { card, facts, h, isolated, tag } from "../../core/dom.js";

const PARTS = {
  detector: "Finds faces",
  landmarks: "Places the eyes, nose and mouth",
  descriptor: "Describes a face",
  information: "Judges a photo's damage",
  lbp_encoder: "Encodes local binary patterns",
  cohort: "Strangers to compare with",
  methods: "Comparison and thresholds",
  pose: "Reads the head's turn",
  liveness: "Checks one frame for a print",
};
const NOT_STATED = "No terms were stated";

function sources(termsByName, wanted = () => true) {
  const rows = Object.entries(termsByName).filter(([name]) => wanted(name)).map(([name, terms]) =>
    h("div.who", {}, isolated(name), h("small", {}, terms ?? NOT_STATED)));
  return rows.length > 0 && h("div", {}, rows);
}

const row = ({ part, name, shipped, used_by, terms, data, calibration_only, teachers, sha256 }) => h("li", {},
  h("details.whole-line", {},
    h("summary", {}, PARTS[part] ?? part, part === "methods" && `: ${name}`, " ", shipped && tag("From GaussianFace")),
    facts({
      File: sha256 && isolated(name),
      Terms: terms ?? (sha256 && NOT_STATED),
      "Used by": used_by.length > 0 && used_by.join(", "),
      "Learnt from": sources(data, (set) => !calibration_only.includes(set)),
      "Calibrated on": sources(data, (set) => calibration_only.includes(set)),
      Teachers: sources(teachers),
    })));

export async function modelCard({ signal }) {
  const { id, provenance } = await json("GET", "v1/model", { signal });
  const forResearch = provenance.some(({ terms }) => terms?.startsWith("For research"));
  return card("Where the model came from",
    h("p.quiet", {}, "The service uses the model ", isolated(id), ". ",
      forResearch && "Some of its parts were learnt from research data, and each names the methods that use it. ",
      "Open a part to see its terms. This is no legal advice."),
    h("ul.items", {}, provenance.map(row)));
}
