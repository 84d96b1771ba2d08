// Calls to the service, and the form that asks for a key when one is refused.
import { byId } from "./dom.js";

let key = "";

export class Problem extends Error {
  constructor({ code, detail, field }) {
    super(detail);
    Object.assign(this, { code, field });
  }
}

/** Resolves to the response, or rejects with a Problem. */
export async function call(method, path, images, options = {}) {
  const body = images && new FormData();
  for (const [name, blob] of Object.entries(images ?? {})) body.append(name, blob);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(`${path}?${new URLSearchParams(options)}`, { method, body, headers })
    .catch(() => { throw new Problem({ detail: "The service cannot be reached." }); });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `HTTP ${response.status}.` }));
  if (problem.code === "unauthorized") {
    problem.detail = key ? "That key was refused. Enter another." : "This service needs an API key.";
  }
  if (["unauthorized", "forbidden"].includes(problem.code)) askForKey(problem);
  throw new Problem(problem);
}

export const json = async (...request) => (await call(...request)).json();

function askForKey({ code, detail }) {
  byId("key-reason").textContent = detail;
  byId("key-form").hidden = false;
  if (code === "unauthorized") byId("key").focus();
}

export function onNewKey(listener) {
  byId("key-form").addEventListener("submit", (event) => {
    event.preventDefault();
    key = byId("key").value.trim();
    event.target.reset();
    event.target.hidden = true;
    listener();
  });
}
