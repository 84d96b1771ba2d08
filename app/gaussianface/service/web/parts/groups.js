// A field for the names of groups.
import { textInput } from "../core/dom.js";

export const groupsInput = (groups) => textInput({ name: "groups", value: (groups ?? []).join(", ") });

export const groupsIn = (input) => [...new Set(input.value.split(",").map((name) => name.trim()).filter(Boolean))];
