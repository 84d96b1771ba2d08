// Whose key is in use.
import { credentials, json } from "./api.js";

let caller; // The reply of /v1/whoami; null if a key is needed, and undefined until that is known.
let refused = false;
let changed = () => {};

export const onKeyChange = (listener) => { changed = listener; };

/** Whether the key in use stopped working, as when it is revoked. */
export const keyWasRefused = () => refused;

export async function currentCaller() {
  if (caller === undefined) {
    const found = await json("GET", "v1/whoami", { key: "" }).catch((problem) => {
      if (problem.code === "unauthorized") return null;
      throw problem;
    });
    caller ??= found;
  }
  return caller;
}

/** Switch to a key. If the service refuses it, this rejects and the earlier key stays. */
export async function useKey(key) {
  caller = await json("GET", "v1/whoami", { key });
  [credentials.key, refused] = [key, false];
  changed();
}

export function forgetKey(wasRefused = false) {
  [credentials.key, caller, refused] = ["", undefined, wasRefused];
  changed();
}

credentials.onRefused = () => {
  if (caller) forgetKey(Boolean(credentials.key));
};
