// Draw a photo, and the box and landmarks of its face.
const SIDE = 640;
const MARK_COLOUR = "#2fe58a";

export function drawPicture(canvas, picture, face) {
  const scale = SIDE / Math.max(picture.width, picture.height);
  canvas.width = Math.max(1, Math.round(picture.width * scale));
  canvas.height = Math.max(1, Math.round(picture.height * scale));
  const pen = canvas.getContext("2d");
  pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
  if (!face) return;
  const { box, landmarks, image_size: [width, height] } = face;
  const pixel = width / canvas.width; // A face's coordinates are those of the full-size photo.
  pen.scale(1 / pixel, canvas.height / height);
  pen.strokeStyle = pen.fillStyle = MARK_COLOUR;
  pen.lineWidth = 4 * pixel;
  pen.strokeRect(box.x, box.y, box.width, box.height);
  for (const [x, y] of Object.values(landmarks)) {
    pen.beginPath();
    pen.arc(x, y, Math.min(7 * pixel, box.width / 35), 0, 2 * Math.PI);
    pen.fill();
  }
}
