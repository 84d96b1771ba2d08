// Whose key is in use.
import { credentials, json } from "./api.js";
import { WRONG_KEY } from "./wording.js";

let caller; // The reply of /v1/whoami; null if a key is needed, and undefined until that is known.
let refusal = "";
let changed = () => {};

export const onKeyChange = (listener) => { changed = listener; };

export const REVOKED = "Your key is no longer accepted. Enter another.";

/** Why the key in use stopped working, or "" if it did not. */
export const whyKeyStopped = () => refusal;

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
  [credentials.key, refusal] = [key, ""];
  changed();
}

export function forgetKey(why = "") {
  [credentials.key, caller, refusal] = ["", undefined, why];
  changed();
}

credentials.onRefused = ({ message }) => {
  if (caller) forgetKey(credentials.key && (message === WRONG_KEY ? REVOKED : message));
};
