// The calls that a challenge's token may make.
const SERVICE = new URL("../../", import.meta.url); // With a proxy's path prefix, if there is one.
const REPLY_MILLISECONDS = 20_000, RETRY_MILLISECONDS = 500, GIVE_UP_MILLISECONDS = 45_000;

/** `code` is the service's own, or `unreachable`. */
export class ChallengeError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** `challenge` has the `challenge_id` and the `token`. */
export async function call(challenge, method, route, body) {
  const url = new URL(`v1/challenges/${encodeURIComponent(challenge.challenge_id)}/${route}`, SERVICE);
  const headers = { Authorization: `Bearer ${challenge.token}` };
  let response, reply;
  try {
    response = await fetch(url, { method, headers, body, signal: AbortSignal.timeout(REPLY_MILLISECONDS) });
    reply = await response.json();
  } catch {
    throw new ChallengeError("unreachable", "The service cannot be reached.");
  }
  if (response.ok) return reply;
  throw new ChallengeError(response.status >= 500 ? "unreachable" : reply.code, reply.detail);
}

/** Repeat `send` for a while, if the service cannot be reached. `onLost` is told of each failure. */
export async function persistently(send, onLost) {
  const giveUp = performance.now() + GIVE_UP_MILLISECONDS;
  while (true) {
    try {
      return await send();
    } catch (error) {
      if (error.code !== "unreachable" || performance.now() > giveUp) throw error;
      onLost();
      await pause(RETRY_MILLISECONDS);
    }
  }
}
