// A message that outlasts a change of view, such as "Deleted 1042".
import { button, byId, fill, h } from "./dom.js";

export function notify(...parts) {
  fill(byId("notice"), h("span", {}, ...parts), button("Dismiss", dismissNotice));
}

export const dismissNotice = () => fill(byId("notice"));
