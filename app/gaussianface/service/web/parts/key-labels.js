// Keys and their limits in words.
import { isolated, tag } from "../core/dom.js";
import { oneIn, periodEnd } from "../core/format.js";

/** Each with its label, and what it may do. */
export const ROLES = {
  door: ["Door", "May try the door, but not enrol or list anybody."],
  enrol: ["Enrolment", "May enrol people and try the door, but not list, change or delete anybody."],
  admin: ["Admin", "May manage all of this collection's people, keys and trail."],
  viewer: ["Viewer", "May read people, the trail and the doors' health, and change nothing."],
  directory: ["Directory", "Lets a directory, such as Entra ID or Okta, add, change and delete people through SCIM."],
};

/** What a directory calls its tenant URL or base URL. */
export const scimAddress = () => new URL("scim/v2", document.baseURI).href;

const UNNAMED = { local: "No key", service: "The service", self: "Themselves" };

/** A key from the service's settings has no name, so the end of its id tells it from others. */
export function keyName(id, name) {
  const [, role, digits] = id.match(/^(admin|door|viewer|account)-(\w{4})/) ?? [];
  if (role === "account") return name ?? `Account ${digits}`;
  return name ?? UNNAMED[id] ?? (role ? `Configured ${role} key ${digits}` : id);
}

export const roleTag = (role) => tag(ROLES[role][0]);

export const callerLabel = ({ key_id: id, name, role }) =>
  [isolated(name ?? UNNAMED[id] ?? "Configured key"), roleTag(role)];

export const hasExpired = (key) => Boolean(key.expires_at) && new Date(key.expires_at) < new Date();

/** Each limit of a key as a short phrase. */
export function limitsOf(key, timeZone) {
  const end = Object.values(periodEnd("valid_until", key.expires_at, timeZone)).join(" ").trim();
  return [
    key.collection && `collection ${key.collection}`,
    key.groups && `only for ${key.groups.length > 1 ? "the groups" : "the group"} ${key.groups.join(", ")}`,
    key.challenge_only && "needs a head turn",
    key.badge_only && "needs a badge",
    key.max_fmr && `${oneIn(key.max_fmr)} or stricter`,
    key.require_liveness && "needs liveness",
    end && `until ${end}`,
  ].filter(Boolean);
}
