// Send a challenge's frames without waiting for each reply, so that a slow link does not thin them.
import { GIVE_UP_MILLISECONDS, LATE_MILLISECONDS, call } from "./calls.js";

const QUICK = { frameMilliseconds: 100, frameBytes: 45_000 };
const SLOW = { frameMilliseconds: 120, frameBytes: 8000 }; // About 0.6 Mbit/s.
const NARROW = { frameMilliseconds: 170, frameBytes: 4500 }; // About 0.25 Mbit/s.
const QUICK_MILLISECONDS = 450;
const PILED_UP_MILLISECONDS = 700, PILED_UP_REPLIES = 3; // Over the quickest round trip, and in a row.
const MOST_FRAMES = 8, MOST_REQUESTS = 5; // A browser opens six connections to one host.
const REQUEST_MILLISECONDS = 190, RETRY_MILLISECONDS = 500, BUSY_MILLISECONDS = 1500;
const GIVE_UP_BUSY_MILLISECONDS = 120_000;
const REMEMBERED_MILLISECONDS = 10_000;

export class FrameSender {
  /** The newest reply. */
  reply = { state: "running", prompt: "face_camera", hint: null, progress: 0 };
  /** How to take frames. It only falls: a narrow link looks quick again once the frames are small. */
  pace = QUICK;
  #challenge;
  #options;
  #onReply;
  #frames = [];
  #unanswered = new Set(); // When each such request was sent.
  #admitted = false; // Until then, requests go one at a time with the number 0.
  #prompted = false;
  #sequence = 0;
  #newest = 0; // When the request that has the newest reply was sent.
  #sendAt = 0;
  #answeredAt = performance.now();
  #troubledAt = -Infinity;
  #roundTrip = 0;
  #quickest = Infinity;
  #piledUp = 0;
  #error = null; // Of the latest request that ended.

  /** `options` go with every request. */
  constructor(challenge, options, onReply) {
    [this.#challenge, this.#options, this.#onReply] = [challenge, options, onReply];
  }

  /** Whether a turn has been asked for. Until then no try is counted. */
  get prompted() {
    return this.#prompted;
  }

  /** What keeps the replies from coming now: "busy", "unreachable" or null. */
  get trouble() {
    if (this.#error) return this.#error.code;
    const silence = performance.now() - Math.max(this.#answeredAt, Math.min(...this.#unanswered));
    return silence > LATE_MILLISECONDS ? "unreachable" : null;
  }

  /** Whether the link or the service held frames up lately, so that a failure is not the person's. */
  get wasTroubled() {
    return performance.now() - this.#troubledAt < REMEMBERED_MILLISECONDS;
  }

  /** Send this JPEG now, or with the next ones. Throws once there is no point in going on. */
  add(frame) {
    const now = performance.now(), error = this.#error;
    const patience = error?.code === "busy" ? GIVE_UP_BUSY_MILLISECONDS : GIVE_UP_MILLISECONDS;
    if (error && (!error.isTemporary || now - this.#answeredAt > patience)) throw error;
    if (this.#prompted && (this.trouble || this.#roundTrip > LATE_MILLISECONDS)) this.#troubledAt = now;
    this.#frames = [...this.#frames, frame].slice(this.#admitted ? -MOST_FRAMES : -1);
    if (now < this.#sendAt || this.#unanswered.size >= (this.#admitted ? MOST_REQUESTS : 1)) return;
    this.#sendAt = now + Math.max(REQUEST_MILLISECONDS, this.#roundTrip / MOST_REQUESTS);
    this.#send(this.#frames.splice(0), now);
  }

  async #send(frames, sentAt) {
    const body = new FormData();
    for (const frame of frames) body.append("image", frame);
    const roundTrip = Math.max(this.#roundTrip, sentAt - Math.max(this.#newest, Math.min(...this.#unanswered)));
    const query = new URLSearchParams({ ...this.#options, sequence: this.#admitted ? ++this.#sequence : 0, round_trip: (roundTrip / 1000).toFixed(2) });
    this.#unanswered.add(sentAt);
    try {
      this.#receive(await call(this.#challenge, "POST", `frames?${query}`, body), sentAt);
    } catch (error) {
      this.#fail(error, sentAt);
    } finally {
      this.#unanswered.delete(sentAt);
    }
  }

  #receive(reply, sentAt) {
    if (this.reply.state === "finished" || (sentAt < this.#newest && reply.state !== "finished")) return;
    [this.reply, this.#newest, this.#error] = [reply, sentAt, null];
    this.#answeredAt = performance.now();
    this.#roundTrip = this.#answeredAt - sentAt;
    this.#choosePace();
    this.#admitted = true;
    this.#prompted ||= reply.state === "running" && (reply.prompt?.startsWith("turn") || reply.progress > 0);
    this.#onReply(reply);
  }

  #choosePace() {
    this.#quickest = Math.min(this.#quickest, this.#roundTrip);
    this.#piledUp = this.#roundTrip > this.#quickest + PILED_UP_MILLISECONDS ? this.#piledUp + 1 : 0;
    if (this.#piledUp >= PILED_UP_REPLIES) this.pace = NARROW;
    else if (this.pace === QUICK && this.#roundTrip > QUICK_MILLISECONDS) this.pace = SLOW;
  }

  #fail(error, sentAt) {
    if (sentAt < this.#newest) return;
    this.#error = error;
    const waiting = error.code === "busy" && !this.#prompted;
    if (waiting) this.#admitted = false;
    this.#sendAt = performance.now() + (waiting ? BUSY_MILLISECONDS * (0.5 + Math.random()) : RETRY_MILLISECONDS);
  }
}
