// See challenge_camera.py, which fills in the settings.
{
  const { jpegs, reaction, speed, reach, longestStep } = SETTINGS;
  const degrees = Object.keys(jpegs).map(Number), sides = { turn_left: 1, turn_right: -1 };
  const canvas = document.createElement("canvas"), goals = [];
  let pictures, turn = 0, goal = 0, heard = 0, time = performance.now(), shown, shownAt = 0;
  const move = () => {
    const now = performance.now(), asked = sides[document.querySelector(".challenge")?.dataset.prompt] ?? 0;
    if (asked !== heard) goals.push([now + 1000 * reaction, reach * (heard = asked)]);
    while (goals[0]?.[0] <= now) goal = goals.shift()[1];
    const step = speed * Math.min((now - time) / 1000, longestStep);
    [turn, time] = [turn + Math.max(-step, Math.min(goal - turn, step)), now];
    const nearest = degrees.reduce((a, b) => (Math.abs(b - turn) < Math.abs(a - turn) ? b : a));
    if (nearest === shown && now - shownAt < 500) return;
    canvas.getContext("2d").drawImage(pictures[(shown = nearest)], 0, 0);
    shownAt = now;
  };
  const decoded = (text) => createImageBitmap(new Blob([Uint8Array.from(atob(text), (each) => each.charCodeAt(0))]));
  window.streams = [];
  navigator.mediaDevices.getUserMedia = async () => {
    if (!pictures) {
      pictures = Object.fromEntries(await Promise.all(degrees.map(async (each) => [each, await decoded(jpegs[each])])));
      Object.assign(canvas, { width: pictures[0].width, height: pictures[0].height });
      setInterval(move, 33);
    }
    shownAt = -Infinity;
    move();
    return window.streams[window.streams.push(canvas.captureStream()) - 1];
  };
}
