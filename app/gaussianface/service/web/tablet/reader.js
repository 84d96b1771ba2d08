// A reader that types each badge and then Enter. It is heard wherever the focus is.
const GAP_MILLISECONDS = 60; // Between a reader's keys. No finger is this quick several times in a row.
const QUIET_MILLISECONDS = 1000; // Before a badge. After a shorter gap, the keys may be the end of a longer one.
const LEAST_KEYS = 3;
const FORGET_MILLISECONDS = 10_000;

/** Calls `onScan` with each badge that a reader typed. Slower keys go into `input`, as if typed there. */
export function listenToReader(input, onScan, signal) {
  let [burst, isWhole, last, forgetting] = ["", true, -Infinity];

  addEventListener("keydown", (event) => {
    const { key, timeStamp } = event;
    if (key?.length !== 1 && key !== "Enter") return;
    const gap = timeStamp - last;
    if (event.repeat || gap > GAP_MILLISECONDS) [burst, isWhole] = ["", gap > QUIET_MILLISECONDS];
    last = timeStamp;
    if (key !== "Enter") {
      burst += key;
      if (key !== " ") input.focus({ preventScroll: true }); // A space presses the button that has the focus.
    } else if (isWhole && burst.trim().length >= LEAST_KEYS) {
      event.preventDefault();
      onScan(burst.trim());
    }
    if (key === "Enter") [burst, last] = ["", -Infinity];
  }, { capture: true, signal });

  // What somebody began to type must not run into the next person's badge.
  input.oninput = () => {
    clearTimeout(forgetting);
    forgetting = setTimeout(() => { input.value = ""; }, FORGET_MILLISECONDS);
  };
}
