// The links to enrol that can still be used.
import { h, heading } from "../core/dom.js";
import { count, timeText } from "../core/format.js";
import { backLink } from "../core/places.js";
import { cancelControl, lastTryText } from "../parts/invitations.js";
import { PagedTable } from "../parts/paged-table.js";
import { personCell } from "../parts/subject-labels.js";

const PAGE_SIZE = 50;

export async function invitationsView({ api, caller, place, signal }) {
  const [title, mayCancel] = [heading("Invitations"), caller.role === "admin"];
  const table = new PagedTable("Invitations", ["Person", "Works", "Tries", ...(mayCancel ? ["Action"] : [])], {
    async fetchPage(cursor, signal) {
      const page = await api.json("GET", "v1/invitations", { query: { limit: PAGE_SIZE, cursor }, signal });
      return { items: page.invitations, next: page.next };
    },
    cells: (invitation) => [
      personCell(invitation),
      h("span.quiet", {}, `Until ${timeText(invitation.expires_at, caller.time_zone)}`),
      h("span.quiet", {}, lastTryText(invitation)),
      ...(mayCancel ? [cancelControl(api, invitation, reload)] : []),
    ],
    summary: (shown, { next }) => (shown
      ? `${next === null ? "" : "The oldest "}${count(shown, "invitation")}, with times in ${caller.time_zone}`
      : `No invitation is open.${mayCancel ? " To make one, open a person and press “Send them a link”." : ""}`),
  }, signal);

  async function reload() {
    await table.restore(place);
    title.querySelector("h1").focus({ preventScroll: true }); // The button is gone.
  }

  await table.restore(place);
  return h("section", {}, backLink("people", "Back to people"), title,
    h("div.card.stack", {},
      h("p", {}, "An invitation is a link with which somebody enrols on their own phone. "
        + "It ends when they enrol or lose access. A link that is lost cannot be shown again: cancel it, and make another."),
      table.element));
}
