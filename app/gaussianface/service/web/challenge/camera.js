// The device's front camera, as a source of frames.
import { h } from "../core/dom.js";
import { ChallengeError } from "./calls.js";
import { CAMERA_FAULTS } from "./wording.js";

const LONG_SIDE = 640, JPEG_QUALITY = 0.85, DARK_LEVEL = 35;
const WANTED = { video: { facingMode: "user", width: { ideal: 640 }, height: { ideal: 480 } } };

const fault = (name) => new ChallengeError("camera", CAMERA_FAULTS[name] ?? CAMERA_FAULTS.NotReadableError);
const stop = (stream) => stream?.getTracks().forEach((track) => track.stop());

export class Camera {
  video = h("video", { muted: true, playsInline: true, "aria-hidden": "true" });
  /** Whether the last frame was nearly black. The service can then say only that it sees no face. */
  dark = false;
  #canvas = h("canvas");
  #opening = null;

  get #working() {
    return this.video.srcObject?.getVideoTracks()[0].readyState === "live";
  }

  /** Does nothing if the camera is open. Rejects with advice for the person. */
  async open() {
    if (this.#working) return this.video.play(); // A video pauses when it leaves the page.
    if (!isSecureContext) throw fault("insecure");
    const own = (this.#opening = Symbol());
    try {
      const stream = await navigator.mediaDevices.getUserMedia(WANTED);
      if (this.#opening !== own) return stop(stream); // It was closed meanwhile.
      this.video.srcObject = stream;
      await this.video.play();
    } catch (error) {
      if (this.#opening === own) throw fault(error.name);
    }
  }

  close() {
    stop(this.video.srcObject);
    this.video.srcObject = this.#opening = null;
  }

  /** Resolves to a JPEG of what the camera sees now. It is not mirrored, though the preview is. */
  async frame() {
    if (!this.#working) throw fault("stopped");
    const { videoWidth, videoHeight } = this.video;
    const scale = Math.min(1, LONG_SIDE / Math.max(videoWidth, videoHeight));
    const [width, height] = [videoWidth, videoHeight].map((side) => Math.round(side * scale) || 1);
    const context = Object.assign(this.#canvas, { width, height }).getContext("2d", { willReadFrequently: true });
    context.drawImage(this.video, 0, 0, width, height);
    const row = context.getImageData(0, height >> 1, width, 1).data;
    this.dark = row.every((level, index) => index % 4 === 3 || level < DARK_LEVEL);
    return new Promise((resolve) => this.#canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
  }
}
