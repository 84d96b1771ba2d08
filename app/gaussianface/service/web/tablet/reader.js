// A reader that types each badge and then Enter. It is heard wherever the focus is.
const GAP_MILLISECONDS = 60; // Between a reader's keys. No finger is this quick several times in a row.
const LEAST_KEYS = 3;
const FORGET_MILLISECONDS = 10_000;

/** Calls `onScan` with each badge that a reader typed. Slower keys go into `input`, as if typed there. */
export function listenToReader(input, onScan, signal) {
  let [burst, last, forgetting] = ["", -Infinity];

  addEventListener("keydown", (event) => {
    const { key, timeStamp } = event;
    if (key?.length !== 1 && key !== "Enter") return;
    if (event.repeat || timeStamp - last > GAP_MILLISECONDS) burst = "";
    last = timeStamp;
    if (key !== "Enter") {
      burst += key;
      if (key !== " ") input.focus({ preventScroll: true }); // A space presses the button that has the focus.
    } else if (burst.trim().length >= LEAST_KEYS) {
      event.preventDefault();
      onScan(burst.trim());
    }
    if (key === "Enter") burst = "";
  }, { capture: true, signal });

  // What somebody began to type must not run into the next person's badge.
  input.oninput = () => {
    clearTimeout(forgetting);
    forgetting = setTimeout(() => { input.value = ""; }, FORGET_MILLISECONDS);
  };
}
