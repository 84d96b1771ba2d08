// The device's camera, shown in a video element, for taking one photo.
import { h } from "../core/dom.js";

export class Camera {
  video = h("video", { muted: true, playsInline: true, hidden: true, "aria-label": "Camera" });
  #opening = null;

  /** True from the press of the button, while the browser may still be asking for permission. */
  get open() {
    return this.#opening !== null;
  }

  get live() {
    return this.open && this.video.readyState >= this.video.HAVE_CURRENT_DATA;
  }

  /** `onFailure` is given the reason if the camera cannot start, or later stops by itself. */
  async start(onFailure) {
    const own = (this.#opening = Symbol());
    const fail = (reason) => this.#opening === own && onFailure(reason);
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user" } });
      if (this.#opening !== own) return stopTracks(stream); // It was cancelled meanwhile.
      stream.getVideoTracks()[0].onended = () => fail("The camera stopped.");
      Object.assign(this.video, { srcObject: stream, hidden: false });
      await this.video.play();
    } catch {
      fail(isSecureContext
        ? "The camera is missing, in use or not allowed. Choose a file instead."
        : "Browsers allow the camera only over HTTPS or at localhost.");
    }
  }

  stop() {
    stopTracks(this.video.srcObject);
    Object.assign(this.video, { srcObject: null, hidden: true });
    this.#opening = null;
  }

  /** Resolves to a JPEG of the frame that is on screen now. */
  capture() {
    const frame = h("canvas", { width: this.video.videoWidth, height: this.video.videoHeight });
    frame.getContext("2d").drawImage(this.video, 0, 0);
    return new Promise((resolve) => frame.toBlob(resolve, "image/jpeg", 0.95));
  }
}

const stopTracks = (stream) => stream?.getTracks().forEach((track) => track.stop());
