// The page's calls. The console's own need a newer browser than some phones have.
const PATIENCE_MILLISECONDS = 20_000;

/** Resolves to the reply's JSON, or rejects with words for the person and the problem's `code`. */
export async function ask(method, path) {
  const patience = new AbortController();
  setTimeout(() => patience.abort(), PATIENCE_MILLISECONDS);
  const response = await fetch(path, { method, signal: patience.signal }).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (response?.ok && (body || response.status === 204)) return body;
  throw Object.assign(new Error(body?.detail ?? "The service could not be reached. Check your connection, and try again."), { code: body?.code });
}

/** Run a change once, and show its failure. If the session has ended, `reload` says so. */
export async function guarded(control, errorLine, work, reload) {
  if (control.getAttribute("aria-disabled")) return;
  control.setAttribute("aria-disabled", "true");
  errorLine.textContent = "";
  try {
    await work();
  } catch (problem) {
    if (problem.code === "unauthorized") await reload();
    else errorLine.textContent = problem.message;
  } finally {
    control.removeAttribute("aria-disabled");
  }
}
