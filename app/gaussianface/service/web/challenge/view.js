// The preview, the guide and the prompts, and the loop that takes the camera's frames.
// A page that uses it must also link view.css.
import { h } from "../core/dom.js";
import { ChallengeError, pause, request } from "./calls.js";
import { Camera } from "./camera.js";
import { FrameSender } from "./sender.js";
import { Voice } from "./voice.js";
import { language, text, useLanguage } from "./words.js";

const HINT_MILLISECONDS = 600; // A hint is shown once it has lasted this long, so that none flickers.
const TOO_SLOW_MILLISECONDS = 8000;
const TROUBLES = ["unreachable", "busy", "slow_connection"];

export class ChallengeView {
  /** The code of the last hint in this run that the person could act on. */
  lastHintCode = null;
  /** Whether the link or the service held frames up shortly before this run ended. */
  wasTroubled = false;
  /** Whether this run was asked for a turn. If it was not, a live person was somebody else. */
  prompted = false;
  #camera = new Camera();
  #voice = new Voice();
  #prompt = h("p.challenge-prompt", { role: "status", "aria-live": "assertive" });
  #hint = h("p.challenge-hint", { role: "status" });
  #progress = h("progress", { value: 0 });
  #sound = h("button.challenge-sound", { type: "button", hidden: true, onclick: () => this.#toggleSound() });
  #pending = { code: null, since: 0 };
  #shown = null;

  element = h("div.challenge", {},
    this.#prompt,
    h("div.challenge-stage", {}, this.#camera.video, h("div.challenge-guide"), h("div.challenge-arrow"), this.#sound),
    this.#progress,
    this.#hint);

  /** What may explain a failure of this run, in words. */
  get lastHint() {
    if (this.wasTroubled) return text("failed.connection");
    return this.lastHintCode ? text(`hint.${this.lastHintCode}`) : "";
  }

  /** Start the camera. Call it from a click, and before making a challenge, so that a refusal costs no try. */
  open() {
    this.#voice.allow();
    return this.#camera.open(useLanguage(language, request).then(() => this.#label()));
  }

  close() {
    this.#camera.close();
  }

  /**
   * Send frames until the challenge ends. The camera stays open for the next one.
   *
   * `challenge` has the `challenge_id` and the `token`. `consent` says that the person has agreed to
   * be enrolled, and `device` keeps others who have the link out of this try. It rejects with the
   * `signal`'s reason, or with an error that has a `code`.
   */
  async run(challenge, { signal, consent = false, device = "", onReply } = {}) {
    let running = true;
    const sender = new FrameSender(challenge, { consent, device }, (reply) => {
      if (!running || signal?.aborted) return;
      this.#show(reply);
      onReply?.(reply);
    });
    const requireWanted = () => {
      if (signal?.aborted) throw signal.reason ?? new DOMException("The challenge was left.", "AbortError");
    };
    [this.lastHintCode, this.wasTroubled, this.#shown, this.#pending] = [null, false, null, { code: null, since: 0 }];
    try {
      this.#show(sender.reply);
      while (true) {
        const spaced = pause(sender.pace.frameMilliseconds);
        const frame = await this.#camera.frame(sender.pace.frameBytes);
        requireWanted();
        if (sender.reply.state === "finished") return;
        sender.add(frame);
        this.#advise(sender);
        await spaced;
        requireWanted();
      }
    } finally {
      running = false;
      [this.wasTroubled, this.prompted] = [sender.wasTroubled, sender.prompted];
      delete this.element.dataset.prompt;
      this.#prompt.textContent = this.#hint.textContent = "";
      this.#progress.value = 0;
    }
  }

  #show({ prompt, progress }) {
    if (!prompt) return;
    this.#progress.value = progress;
    if (prompt === this.element.dataset.prompt) return;
    this.element.dataset.prompt = prompt;
    this.#prompt.textContent = text(`prompt.${prompt}`);
    this.#voice.prompt(prompt, this.#prompt.textContent);
  }

  #advise({ trouble, reply: { hint }, prompted }) {
    const code = trouble ?? (hint === "no_face" && this.#camera.dark ? "more_light" : hint);
    if (code !== this.#pending.code) this.#pending = { code, since: performance.now() };
    const lasted = performance.now() - this.#pending.since;
    if (code === "slow_connection" && !prompted && lasted > TOO_SLOW_MILLISECONDS) {
      throw new ChallengeError(code, text("slow.advice"));
    }
    if (code === this.#shown || (lasted < HINT_MILLISECONDS && this.#shown !== "unreachable")) return;
    this.#shown = code;
    this.#hint.textContent = (code && text(`hint.${code}`)) ?? "";
    if (!this.#hint.textContent) return;
    this.#voice.say(this.#hint.textContent);
    if (!TROUBLES.includes(code)) this.lastHintCode = code;
  }

  #label() {
    this.#progress.setAttribute("aria-label", text("progress"));
    Object.assign(this.#sound, { hidden: false, textContent: text(this.#voice.on ? "mute" : "unmute") });
  }

  #toggleSound() {
    this.#voice.allow();
    this.#voice.on = !this.#voice.on;
    this.#label();
  }
}
