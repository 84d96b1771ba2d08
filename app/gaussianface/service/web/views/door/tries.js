// Tries at the door with the camera: each is one challenge, from its making to its outcome.
import { ChallengeView } from "../../challenge/view.js";
import { Problem } from "../../core/api.js";
import { Latest } from "../../core/requests.js";

export class DoorTries {
  camera = new ChallengeView();
  #api;
  #latest;
  #claimed;

  constructor(api, signal) {
    [this.#api, this.#latest] = [api, new Latest(signal)];
    signal.addEventListener("abort", () => this.camera.close());
  }

  get running() {
    return this.#latest.running;
  }

  cancel() {
    this.#latest.cancel();
  }

  /**
   * Verify the holder of the badge `claimed`, or search if that is empty. `onStart` is called unless that try is
   * running already, as when a badge is read twice. Then `onOutcome` or `onProblem` is, once.
   * With `whenScanned`, which resolves to the time of a scan, the badge may pass alone.
   * `onChallenge` may return a function that is given each frame's reply.
   */
  start(claimed, fmr, { whenScanned, onStart, onChallenge, onOutcome, onProblem }) {
    if (this.running && claimed === this.#claimed) return;
    this.#claimed = claimed;
    onStart();
    this.#latest.run(async (signal) => {
      const json = whenScanned && { badge: claimed, shown_at: await whenScanned(signal) };
      const answer = json && await this.#api.json("POST", "v1/doors/badge", { json, signal });
      onOutcome(answer?.admitted === true ? answer : await this.#outcome(claimed, fmr, onChallenge, signal));
    }, onProblem);
  }

  async #outcome(claimed, fmr, onChallenge, signal) {
    await this.camera.open().catch(rethrow); // First, so that a refused camera costs no try.
    signal.throwIfAborted();
    const json = claimed ? { badge: claimed } : { search: true };
    const challenge = await this.#api.json("POST", "v1/challenges", { json, query: { fmr }, signal });
    const path = `v1/challenges/${encodeURIComponent(challenge.challenge_id)}`;
    try {
      await this.camera.run(challenge, { signal, onReply: onChallenge?.(challenge) }).catch(rethrow);
      return await this.#api.json("GET", path, { signal });
    } finally {
      this.#api.call("DELETE", path).catch(() => {}); // Otherwise it expires by itself.
    }
  }
}

function rethrow(error) {
  if (typeof error.code !== "string") throw error;
  throw new Problem({ detail: error.message, code: error.code, unconfirmed: error.code === "unreachable" });
}
