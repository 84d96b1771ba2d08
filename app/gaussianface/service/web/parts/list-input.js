// A field for several groups or badges, with commas between them.
import { textInput } from "../core/dom.js";

export const listText = (items) => (items ?? []).join(", ");

export const listInput = (name, items) => textInput({ name, value: listText(items) });

export const itemsIn = (input) => [...new Set(input.value.split(",").map((item) => item.trim()).filter(Boolean))];
