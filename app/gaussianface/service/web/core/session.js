// Who is using the console: the holder of a key, or somebody who has signed in.
import { call, credentials, json } from "./api.js";
import { WRONG_KEY } from "./wording.js";

let caller; // The reply of /v1/whoami; null if a key or a sign-in is needed, and undefined until that is known.
let signIn = { login_url: null, name: null, roles: [], has_record: false };
let refusal = "";
let changed = () => {};

// All tabs share one cookie. A tab must not go on showing one collection while it acts in another.
const tabs = new BroadcastChannel("gaussianface");
const signature = (who = caller) => JSON.stringify([who?.key_id, who?.role, who?.collection]);

export const onKeyChange = (listener) => { changed = listener; };

export const REVOKED = "Your key is no longer accepted. Enter another.";

/** Why the key or the session stopped working, or "" if it did not. */
export const whyKeyStopped = () => refusal;

/** The reply of /auth/session. `name` is null unless the console acts as somebody who has signed in. */
export const currentSignIn = () => signIn;

export async function currentCaller() {
  if (caller === undefined) {
    const [who, session] = await Promise.allSettled(["v1/whoami", "auth/session"].map((path) => json("GET", path, { key: "" })));
    if (caller !== undefined) return caller;
    signIn = session.value ?? signIn;
    const hasNoRole = signIn.name && who.reason?.code === "forbidden";
    if (who.reason && who.reason.code !== "unauthorized" && !hasNoRole) throw who.reason;
    caller = who.value ?? null;
    if (caller) tabs.postMessage({ signature: signature() });
  }
  return caller;
}

/**
 * Switch to a key. If the service refuses it, this rejects and the earlier key stays.
 * The key also replaces the browser's session, so a door's tablet keeps no admin's.
 */
export async function useKey(key) {
  const holder = await json("GET", "v1/whoami", { key });
  await call("POST", "auth/session", { key }).catch(() => {
    // The key works in this tab without a session, provided that no wider one is left.
    if (caller) return call("POST", "auth/logout", { key: "" });
  });
  [caller, credentials.key, refusal, signIn] = [holder, key, "", { ...signIn, name: null, roles: [], has_record: false }];
  tabs.postMessage({ signature: signature() });
  changed();
}

/** Drop what this tab knows, and ask the service again. */
export function forgetKey(why = "") {
  [credentials.key, caller, refusal] = ["", undefined, why];
  changed();
}

export async function signOut() {
  await call("POST", "auth/logout", { key: "" });
  tabs.postMessage({ signedOut: true });
  forgetKey();
}

/** `role` is one of the sign-in's `roles`. */
export async function chooseRole(role) {
  await call("PATCH", "auth/session", { query: { role } });
  history.replaceState(null, "", "#key"); // The collection that was open may be out of reach now.
  forgetKey();
}

tabs.onmessage = async ({ data }) => {
  // The page at /me knows no role, so this tab asks whose the cookie is now.
  if (data.signedIn && !credentials.key) data.signature = signature(await json("GET", "v1/whoami", { key: "" }).catch(() => null));
  const stale = credentials.key ? data.signedOut && caller?.role !== "door" : data.signature !== signature();
  if (stale && caller !== undefined) forgetKey();
};

credentials.onRefused = ({ message }) => {
  if (caller) forgetKey(message === WRONG_KEY ? credentials.key && REVOKED : message);
};
