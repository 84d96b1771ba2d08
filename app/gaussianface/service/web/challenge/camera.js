// The device's front camera, as a source of frames.
import { h } from "../core/dom.js";
import { ChallengeError, pause } from "./calls.js";
import { text } from "./words.js";

const LONG_SIDE = 640, LEAST_SIDE = 240, DARK_LEVEL = 35;
const FINE = { leastBytes: 20_000, quality: 0.85 }, COARSE_QUALITY = 0.65;
const DARK_RETRIES = 2, DARK_MILLISECONDS = 35; // An infrared camera may light only every second frame.
const WANTED = { video: { facingMode: "user", width: { ideal: 640 }, height: { ideal: 480 } } };
const FAULTS = { NotAllowedError: "camera.refused", SecurityError: "camera.refused", NotFoundError: "camera.missing" };

const fault = (key) => Object.assign(new ChallengeError("camera", text(key)), { key });
const stop = (stream) => stream?.getTracks().forEach((track) => track.stop());

export class Camera {
  video = h("video", { muted: true, playsInline: true, "aria-hidden": "true" });
  /** Whether the last frame was nearly black. The service can then say only that it sees no face. */
  dark = false;
  #canvas = h("canvas", { width: 1 });
  #opening = null;
  #bytesAPixel = 0.08; // Of the last frame.

  get #working() {
    return this.video.srcObject?.getVideoTracks()[0].readyState === "live";
  }

  /** Does nothing if the camera is open. Rejects with advice for the person, once `wordsReady` resolves. */
  async open(wordsReady) {
    const own = (this.#opening = Symbol());
    await wordsReady;
    if (this.#opening !== own) return; // It was closed meanwhile.
    if (this.#working) return this.video.play(); // A video pauses when it leaves the page.
    if (!isSecureContext) throw fault("camera.insecure");
    if (!navigator.mediaDevices?.getUserMedia) throw fault("camera.unsupported");
    try {
      const stream = await navigator.mediaDevices.getUserMedia(WANTED);
      if (this.#opening !== own) return stop(stream);
      this.video.srcObject = stream;
      await this.video.play();
    } catch (error) {
      if (this.#opening === own) throw fault(FAULTS[error.name] ?? "camera.in_use");
    }
  }

  close() {
    stop(this.video.srcObject);
    this.video.srcObject = this.#opening = null;
  }

  /** Resolves to a JPEG of at most about `bytes`. It is not mirrored, though the preview is. */
  async frame(bytes) {
    const fine = bytes >= FINE.leastBytes;
    for (let retries = DARK_RETRIES; ; retries--) {
      this.#draw(bytes);
      if (!this.dark || !retries) break;
      await pause(DARK_MILLISECONDS);
    }
    const jpeg = await new Promise((resolve) => this.#canvas.toBlob(resolve, "image/jpeg", fine ? FINE.quality : COARSE_QUALITY));
    if (!this.dark) this.#bytesAPixel = jpeg.size / (this.#canvas.width * this.#canvas.height);
    return jpeg;
  }

  #draw(bytes) {
    if (!this.#working) throw fault("camera.stopped");
    const size = [this.video.videoWidth || 1, this.video.videoHeight || 1];
    const affordable = Math.max(LEAST_SIDE / Math.min(...size), Math.sqrt(bytes / this.#bytesAPixel / (size[0] * size[1])));
    const most = Math.min(1, LONG_SIDE / Math.max(...size)), wanted = Math.min(most, affordable);
    // The service follows a face more cheaply while the size stays the same, so small changes are not made.
    const before = this.#canvas.width / size[0];
    const scale = before <= most && Math.abs(wanted / before - 1) < 0.12 ? before : wanted;
    const [width, height] = size.map((side) => Math.round(side * scale) || 1);
    if (width !== this.#canvas.width || height !== this.#canvas.height) Object.assign(this.#canvas, { width, height });
    const context = this.#canvas.getContext("2d", { willReadFrequently: true });
    context.drawImage(this.video, 0, 0, width, height);
    const row = context.getImageData(0, height >> 1, width, 1).data;
    this.dark = row.every((level, index) => index % 4 === 3 || level < DARK_LEVEL);
  }
}
