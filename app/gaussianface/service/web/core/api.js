// Calls to the service. Paths are relative, so that they work under a proxy's prefix.
import { queryOf } from "./address.js";
import { plainDetail, plainField } from "./wording.js";

const PATIENCE_SECONDS = 20;
const PHOTO_PATIENCE_SECONDS = 60;

/** The key that calls carry. It lives in this tab's memory only. Without one, the browser's session counts. */
export const credentials = { key: "", onRefused() {} };

export class Problem extends Error {
  /** `unconfirmed` means that the service may have done what was asked all the same. `link` leads to the remedy. */
  constructor({ detail, code, field, link, unconfirmed = false }) {
    super(detail);
    Object.assign(this, { code, field, link, unconfirmed });
  }
}

export function subjectPath(id) {
  // A browser would resolve these to another route.
  if (/^\.{0,2}$/.test(id)) {
    throw new Problem({ detail: "Enter an id other than “.” or “..”.", field: "subject_id" });
  }
  return `v1/subjects/${encodeURIComponent(id.toWellFormed())}`;
}

/**
 * Resolves to the reply's whole body as a Blob, or rejects with a Problem.
 * `request` may hold `query`, `images` or `json`, `accept`, `signal`, and a `key` to try out.
 */
export async function call(method, path, request = {}) {
  const { key } = credentials;
  const { response, body } = await exchange(method, path, request);
  if (response.ok) return body;
  const problem = await problemOf(response.status, body);
  const keyInUse = !("key" in request) && key === credentials.key;
  if (problem.code === "unauthorized" && keyInUse) credentials.onRefused(problem);
  throw problem;
}

/** As `call`, for a reply in JSON. It never resolves once the request's signal has aborted. */
export async function json(method, path, request = {}) {
  const value = await parsed(await call(method, path, request));
  request.signal?.throwIfAborted();
  if (value) return value;
  throw new Problem({ detail: "The reply could not be read.", unconfirmed: true });
}

/** Gives up after a silence, not after a total time, so that a long download can finish. */
async function exchange(method, path, request) {
  const seconds = request.images ? PHOTO_PATIENCE_SECONDS : PATIENCE_SECONDS;
  const silence = new AbortController();
  let timer;
  const keepWaiting = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), 1000 * seconds);
  };
  const signal = AbortSignal.any([silence.signal, request.signal].filter(Boolean));
  const query = queryOf(request.query ?? {});
  keepWaiting();
  try {
    const response = await fetch(query ? `${path}?${query}` : path, {
      method, signal, headers: headersOf(request), body: bodyOf(request),
    });
    const [reader, chunks] = [response.body?.getReader(), []];
    for (let read; reader && !(read = await reader.read()).done; keepWaiting()) {
      chunks.push(read.value);
    }
    return { response, body: new Blob(chunks, { type: response.headers.get("Content-Type") ?? "" }) };
  } catch {
    request.signal?.throwIfAborted();
    const detail = silence.signal.aborted
      ? `The service did not answer in ${seconds} seconds.`
      : "The connection to the service failed.";
    throw new Problem({ detail, unconfirmed: true });
  } finally {
    clearTimeout(timer);
  }
}

function headersOf({ key = credentials.key, accept, json }) {
  return {
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(accept && { Accept: accept }),
    ...(json && { "Content-Type": "application/json" }),
  };
}

function bodyOf({ images, json }) {
  if (!images) return json && JSON.stringify(json);
  const body = new FormData();
  for (const [name, blobs] of Object.entries(images)) {
    for (const blob of [blobs].flat()) body.append(name, blob);
  }
  return body;
}

const parsed = (body) => body.text().then(JSON.parse).catch(() => null);

async function problemOf(status, body) {
  const problem = (await parsed(body)) ?? {}; // A proxy's errors are not JSON.
  const [{ code }, ours] = [problem, typeof problem.detail === "string"];
  return new Problem({
    code,
    field: ours ? plainField(problem) : undefined,
    detail: ours ? plainDetail(problem) : `The service could not be reached (HTTP ${status}).`,
    unconfirmed: status >= 500 && code !== "busy",
  });
}
