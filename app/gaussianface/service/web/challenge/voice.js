// Prompts that can be heard: a tone for each, and speech if the device has a voice of its own.
import { language } from "./words.js";

const TONES = { turn_left: { pitch: 440, side: -1 }, turn_right: { pitch: 880, side: 1 } };
const OTHER_TONE = { pitch: 660, side: 0 }, TONE_SECONDS = 0.15;

export class Voice {
  on = true;
  #audio = null;

  /** Call it from a click, because browsers allow sound only after one. */
  allow() {
    this.#audio ??= new AudioContext();
    this.#audio.resume();
    window.speechSynthesis?.speak(new SpeechSynthesisUtterance(""));
  }

  prompt(code, text) {
    if (!this.on) return;
    this.#tone(TONES[code] ?? OTHER_TONE);
    window.speechSynthesis?.cancel();
    this.say(text);
  }

  /** Never interrupts. A voice that is not local would send the text to the browser's maker. */
  say(text) {
    const voice = window.speechSynthesis?.getVoices().find((each) => each.localService && each.lang.startsWith(language));
    if (this.on && voice) speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice, rate: 1.15 }));
  }

  #tone({ pitch, side }) {
    const audio = this.#audio;
    if (audio?.state !== "running") return;
    const tone = new OscillatorNode(audio, { frequency: pitch });
    tone.connect(new GainNode(audio, { gain: 0.1 })).connect(new StereoPannerNode(audio, { pan: side })).connect(audio.destination);
    tone.start();
    tone.stop(audio.currentTime + TONE_SECONDS);
  }
}
