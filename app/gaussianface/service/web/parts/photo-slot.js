// A place for one photo, which is dropped, chosen or taken. It hands out only the photo it shows.
import { Problem, call } from "../core/api.js";
import { button, errorLine, fill, h } from "../core/dom.js";
import { Latest } from "../core/requests.js";
import { Camera } from "./camera.js";
import { drawPicture } from "./picture.js";
import { warningText } from "./warnings.js";

const MAX_MEGABYTES = 25;
const FILE_TYPES = "image/*,.heic,.heif,.avif,.tif,.tiff,.jp2,.j2k,.pgm";

export class PhotoSlot {
  #camera = new Camera();
  #source = null; // A function that resolves to the file. It is kept for retries.
  #shown = null; // The photo's bytes and its picture, which always change together.
  #loaded = null;
  #used = false;
  #fromCamera = false;
  #canvas = h("canvas", { role: "img" });
  #hint = h("span.hint");
  #error = errorLine();
  #warnings = h("ul.warnings", { "aria-live": "polite" });
  #pick = button("", () => (this.#camera.open ? this.#closeCamera() : this.#input.click()));
  #shoot = button("", () => (this.#camera.open ? this.takePhoto() : this.#openCamera()));
  #input = h("input", { type: "file", accept: FILE_TYPES, hidden: true });
  #loading;
  #onChange;

  /** `onChange` is called, at once, whenever the slot starts to show something else. */
  constructor(id, label, signal, onChange) {
    [this.#loading, this.#onChange] = [new Latest(signal), onChange];
    this.#canvas.ariaLabel = label;
    this.element = h("div.photo", { id, role: "group", "aria-label": label },
      h("span.label", {}, label),
      h("div.frame", {}, this.#hint, this.#canvas, this.#camera.video,
        h("div.remarks", {}, this.#error, this.#warnings)),
      h("div.buttons", {}, this.#pick, this.#shoot, this.#input));
    this.#listen(signal);
    this.#render();
  }

  /** Show the file that `source` resolves to. With null, empty the slot. */
  load(source) {
    this.#camera.stop();
    [this.#source, this.#shown, this.#used, this.#fromCamera] = [source, null, false, false];
    if (source) this.#fetchPicture();
    else this.#loading.cancel();
    this.#changed();
  }

  /** If the camera is running, keep its current frame as the photo. */
  takePhoto() {
    if (!this.#camera.live) return;
    const frame = this.#camera.capture();
    this.load(() => frame);
    this.#fromCamera = true;
  }

  /** A camera's frame serves one try. It stays on screen beside that try's verdict, until the next. */
  markUsed() {
    this.#used = this.#fromCamera;
  }

  dropIfUsed() {
    if (this.#used && !this.#camera.open) this.load(null);
  }

  /** Resolves to the bytes of the photo once it is on screen, or to null with the reason shown. */
  async photo() {
    if (this.#camera.open || !this.#source) {
      this.showError(this.#camera.open ? "The camera is not ready yet." : "Add a photo here.");
      return null;
    }
    if (!this.#shown && !this.#loading.running) this.#fetchPicture();
    await this.#loaded;
    return this.#shown?.bytes ?? null;
  }

  showError(text) {
    this.#error.textContent = text;
  }

  /** Mark the face that a result is about, and list its warnings. */
  showFace(face, warnings = face.warnings) {
    this.#render(face);
    fill(this.#warnings, warnings.map((code) => h("li", {}, warningText(code))));
  }

  /** Remove what an earlier result left. Why a file could not be shown is still true, and stays. */
  clearResult() {
    if (this.#shown || !this.#source) this.showError("");
    fill(this.#warnings);
    this.#render();
  }

  #changed() {
    this.showError("");
    this.clearResult();
    this.#onChange();
  }

  // The picture is the service's own reading of the file. Browsers cannot show HEIC or TIFF, and
  // differ on orientation, transparency and which frame of an animation to show.
  #fetchPicture() {
    this.showError("");
    this.#loaded = this.#loading.run(async (signal) => {
      const bytes = await bytesOf(await this.#source(signal));
      const picture = await createImageBitmap(await call("POST", "v1/preview", { images: { image: bytes }, signal }));
      signal.throwIfAborted();
      this.#shown = { bytes, picture };
    }, (problem) => this.showError(problem.message)).finally(() => this.#render());
    this.#render();
  }

  #openCamera() {
    this.#camera.start((reason) => {
      this.#closeCamera();
      this.showError(reason);
    });
    this.#changed();
  }

  #closeCamera() {
    if (!this.#camera.open) return;
    this.#camera.stop();
    if (this.#shown) this.#changed();
    else this.load(this.#source);
  }

  #render(face) {
    const { open } = this.#camera;
    this.#pick.textContent = open ? "Cancel" : "Choose";
    this.#shoot.textContent = open ? "Take photo" : "Camera";
    this.#canvas.hidden = open || !this.#shown;
    this.#hint.hidden = !this.#canvas.hidden;
    this.#hint.textContent =
      open ? "Starting the camera…" : this.#loading.running ? "Reading…" : "Drop a photo here";
    if (this.#shown) drawPicture(this.#canvas, this.#shown.picture, face);
  }

  #listen(signal) {
    const [input, { element }] = [this.#input, this];
    input.onchange = () => {
      const [file] = input.files;
      if (file) this.load(() => file);
      input.value = "";
    };
    element.ondragover = (event) => {
      event.preventDefault();
      element.classList.add("over");
    };
    element.ondragleave = () => element.classList.remove("over");
    element.ondrop = (event) => {
      event.preventDefault();
      element.classList.remove("over");
      if (input.matches(":disabled")) return;
      const [file, another] = event.dataTransfer.files;
      if (file && !another) this.load(() => file);
      else this.showError(file ? "Drop one photo at a time." : "Drop a file, not a link.");
    };
    element.onkeydown = ({ key }) => {
      if (key === "Escape") this.#closeCamera();
    };
    const closeIfHidden = () => document.hidden && this.#closeCamera();
    document.addEventListener("visibilitychange", closeIfHidden, { signal });
    signal.addEventListener("abort", () => this.#camera.stop());
  }
}

/** A copy in memory, since the file on disk may change between being shown and being sent. */
async function bytesOf(file) {
  if (file.size > MAX_MEGABYTES * 2 ** 20) {
    const detail = `${file.name} is over ${MAX_MEGABYTES} MB. Choose a smaller file.`;
    throw new Problem({ detail });
  }
  return new Blob([await file.arrayBuffer().catch(() => {
    throw new Problem({ detail: `${file.name} cannot be opened. Choose it again.` });
  })]);
}
