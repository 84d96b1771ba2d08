// The calls that a challenge's token may make.
const SERVICE = new URL("../../", import.meta.url); // With a proxy's path prefix, if there is one.
const REPLY_MILLISECONDS = 8000, RETRY_MILLISECONDS = 500;
export const LATE_MILLISECONDS = 2500, GIVE_UP_MILLISECONDS = 45_000;

/** `code` is the service's own, or `unreachable`, `slow_connection` or `camera`. */
export class ChallengeError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }

  get isTemporary() {
    return ["unreachable", "busy"].includes(this.code);
  }
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Resolves to the reply's JSON. */
export async function request(url, options = {}) {
  const waiting = new AbortController(); // Safari 15 has no AbortSignal.timeout.
  const timer = setTimeout(() => waiting.abort(), REPLY_MILLISECONDS);
  let response, reply;
  try {
    response = await fetch(url, { ...options, signal: waiting.signal });
    reply = await response.json();
  } catch {
    throw new ChallengeError("unreachable", "The service cannot be reached.");
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return reply;
  throw new ChallengeError(response.status >= 500 && reply.code !== "busy" ? "unreachable" : reply.code, reply.detail);
}

/** `challenge` has the `challenge_id` and the `token`. */
export function call(challenge, method, route, body) {
  const url = new URL(`v1/challenges/${encodeURIComponent(challenge.challenge_id)}/${route}`, SERVICE);
  return request(url, { method, body, headers: { Authorization: `Bearer ${challenge.token}` } });
}

/** Repeat `send` for a while, if the service does not answer. `onLate` is told when it keeps us waiting. */
export async function persistently(send, onLate = () => {}) {
  const giveUp = performance.now() + GIVE_UP_MILLISECONDS;
  const timer = setTimeout(onLate, LATE_MILLISECONDS);
  try {
    while (true) {
      try {
        return await send();
      } catch (error) {
        if (!error.isTemporary || performance.now() > giveUp) throw error;
        await pause(RETRY_MILLISECONDS);
      }
    }
  } finally {
    clearTimeout(timer);
  }
}
