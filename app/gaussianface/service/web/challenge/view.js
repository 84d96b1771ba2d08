// The preview, the guide and the prompts, and the loop that sends the camera's frames.
// A page that uses it must also link view.css.
import { h } from "../core/dom.js";
import { call, pause, persistently } from "./calls.js";
import { Camera } from "./camera.js";
import { Voice } from "./voice.js";
import { HINTS, PROMPTS, RECONNECTING } from "./wording.js";

const FRAME_MILLISECONDS = 80;
const HINT_MILLISECONDS = 600; // A hint is shown once it has lasted this long, so that none flickers.

export class ChallengeView {
  /** The last hint that the person was shown in this run. It may explain a failure. */
  lastHint = "";
  #camera = new Camera();
  #voice = new Voice();
  #prompt = h("p.challenge-prompt", { role: "status", "aria-live": "assertive" });
  #hint = h("p.challenge-hint", { role: "status" });
  #progress = h("progress", { value: 0, "aria-label": "Progress" });
  #sound = h("button.challenge-sound", { type: "button", onclick: () => this.#toggleSound() }, "Mute");
  #pending = { hint: "", since: 0 };

  element = h("div.challenge", {},
    this.#prompt,
    h("div.challenge-stage", {}, this.#camera.video, h("div.challenge-guide"), h("div.challenge-arrow"), this.#sound),
    this.#progress,
    this.#hint);

  /** Start the camera. Call it from a click, and before making a challenge, so that a refusal costs no try. */
  open() {
    this.#voice.allow();
    return this.#camera.open();
  }

  close() {
    this.#camera.close();
  }

  /**
   * Send frames until the challenge ends. The camera stays open for the next one.
   *
   * `challenge` has the `challenge_id` and the `token`. `consent` says that the person has agreed to
   * be enrolled. It rejects with the `signal`'s reason, or with an error that has a `code`.
   */
  async run(challenge, { signal, consent = false } = {}) {
    const send = async () => {
      const frame = await this.#camera.frame();
      signal?.throwIfAborted();
      return call(challenge, "POST", consent ? "frames?consent=true" : "frames", frame);
    };
    this.lastHint = "";
    try {
      this.#showPrompt("face_camera");
      while (true) {
        const spaced = pause(FRAME_MILLISECONDS);
        const reply = await persistently(send, () => (this.#hint.textContent = RECONNECTING));
        signal?.throwIfAborted();
        if (reply.state === "finished") return;
        this.#showPrompt(reply.prompt);
        this.#showHint(HINTS[reply.hint && this.#camera.dark ? "more_light" : reply.hint] ?? "");
        this.#progress.value = reply.progress;
        await spaced;
      }
    } finally {
      delete this.element.dataset.prompt;
      this.#prompt.textContent = this.#hint.textContent = "";
      this.#progress.value = 0;
    }
  }

  #showPrompt(code) {
    const text = PROMPTS[code];
    if (text === this.#prompt.textContent) return;
    this.element.dataset.prompt = code;
    this.#prompt.textContent = text;
    this.#voice.prompt(code, text);
  }

  #showHint(hint) {
    if (hint !== this.#pending.hint) this.#pending = { hint, since: performance.now() };
    const shown = this.#hint.textContent;
    const lasted = performance.now() - this.#pending.since >= HINT_MILLISECONDS;
    if (hint === shown || !(lasted || shown === RECONNECTING)) return;
    this.#hint.textContent = hint;
    if (hint) this.#voice.say((this.lastHint = hint));
  }

  #toggleSound() {
    this.#voice.allow();
    this.#voice.on = !this.#voice.on;
    this.#sound.textContent = this.#voice.on ? "Mute" : "Unmute";
  }
}
