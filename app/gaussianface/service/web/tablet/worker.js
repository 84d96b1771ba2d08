// After a power cut the tablet may start before the service. A browser's error page would stay.
const WAITING = `<!doctype html><html lang="en"><meta http-equiv="refresh" content="3">
<meta name="viewport" content="width=device-width"><title>Door</title><h1>Waiting for the service</h1>`;

const waiting = () => new Response(WAITING, { headers: { "Content-Type": "text/html; charset=utf-8" } });

addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate") return;
  const page = fetch(event.request.url, { cache: "no-cache" }); // A stored page could not load its scripts.
  event.respondWith(page.then((reply) => (reply.ok ? reply : waiting()), waiting));
});
