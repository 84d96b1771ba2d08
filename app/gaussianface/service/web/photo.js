// A place for one photo: dropped, picked or taken, with its face drawn on it.
import { byId } from "./dom.js";

const PREVIEW_SIDE = 640;

export class PhotoSlot {
  blob = null;
  #picture = null;
  #stream = null;

  constructor(id, onChange) {
    const host = byId(id);
    host.append(byId("photo-template").content.cloneNode(true));
    this.part = (selector) => host.querySelector(selector);
    this.onChange = onChange;
    const { label } = host.dataset;
    const [card, input] = [this.part(".photo"), this.part("input")];
    this.part("h3").textContent = card.ariaLabel = this.part("canvas").ariaLabel = label;

    this.part(".pick").onclick = () => input.click();
    this.part(".camera").onclick = () => (this.#stream ? this.#snap() : this.#startCamera());
    input.onchange = () => {
      if (input.files.length) this.set(input.files[0]);
      input.value = "";
    };
    card.ondragover = (event) => {
      event.preventDefault();
      card.classList.add("over");
    };
    card.ondragleave = () => card.classList.remove("over");
    card.ondrop = (event) => {
      event.preventDefault();
      card.classList.remove("over");
      if (event.dataTransfer.files.length) this.set(event.dataTransfer.files[0]);
      else this.error = "Drop a file, not a link.";
    };
  }

  set error(text) {
    this.part(".error").textContent = text;
  }

  async set(blob) {
    this.stopCamera();
    [this.blob, this.#picture, this.error] = [blob, null, ""];
    this.onChange();
    // The service reads formats, such as HEIC, that a browser cannot show.
    const picture = await createImageBitmap(blob).catch(() => null);
    if (this.blob !== blob) return;
    this.#picture = picture;
    this.part(".hint").textContent = picture ? "" : `${blob.name} (no preview)`;
    this.draw();
  }

  draw(face) {
    const [canvas, picture] = [this.part("canvas"), this.#picture];
    canvas.hidden = !picture || Boolean(this.#stream);
    if (!picture) return;
    const scale = PREVIEW_SIDE / Math.max(picture.width, picture.height);
    [canvas.width, canvas.height] = [picture.width * scale, picture.height * scale];
    const pen = canvas.getContext("2d");
    pen.scale(scale, scale);
    pen.drawImage(picture, 0, 0);
    if (!face) return;
    pen.strokeStyle = pen.fillStyle = "#2fe58a";
    pen.lineWidth = 4 / scale;
    pen.strokeRect(face.box.x, face.box.y, face.box.width, face.box.height);
    for (const [x, y] of Object.values(face.landmarks)) {
      pen.beginPath();
      pen.arc(x, y, Math.min(7 / scale, face.box.width / 35), 0, 2 * Math.PI);
      pen.fill();
    }
  }

  stopCamera() {
    this.#stream?.getTracks().forEach((track) => track.stop());
    this.#stream = null;
    this.part("video").hidden = true;
    this.part(".camera").textContent = "Camera";
    this.draw();
  }

  async #startCamera() {
    const video = this.part("video");
    this.error = "";
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user" } });
      this.stopCamera(); // A second click may have opened one meanwhile.
      video.srcObject = this.#stream = stream;
      video.hidden = false;
      await video.play();
      this.part(".camera").textContent = "Take photo";
      this.draw();
    } catch {
      this.stopCamera();
      this.error = window.isSecureContext
        ? "The camera is missing, in use or not allowed. Choose a file instead."
        : "Browsers allow the camera only over HTTPS or at localhost.";
    }
  }

  async #snap() {
    const video = this.part("video");
    const frame = new OffscreenCanvas(video.videoWidth, video.videoHeight);
    frame.getContext("2d").drawImage(video, 0, 0);
    await this.set(await frame.convertToBlob({ type: "image/jpeg", quality: 0.95 }));
  }
}
