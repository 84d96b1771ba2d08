// A door's name, state and advice in words.
import { h, tag } from "../../core/dom.js";
import { keyName } from "../../parts/key-labels.js";

/** Worst first. */
export const STATES = { down: ["Down", "bad"], attention: ["Needs attention", "doubt"], ok: ["Working", "good"], new: ["No tries yet"] };

export const stateTag = ({ state }) => tag(...STATES[state]);

/** A door whose key has no name goes by that key's id. */
export const doorName = ({ name }) => (/^(local|(admin|door)-[0-9a-f]{12})$/.test(name) ? keyName(name) : name);

/** The service puts the names of settings between backticks. */
export const adviceText = (advice) => advice.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
