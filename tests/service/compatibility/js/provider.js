// An OpenID provider over TLS on loopback: `node provider.js PORT CERTIFICATE KEY`.
// PUT /control sets its accounts, its habits and its faults. Any name signs in, with no password.
import { createHmac, generateKeyPairSync, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json, text } from "node:stream/consumers";
import Provider from "oidc-provider";

const [port, certificate, key] = process.argv.slice(2);
const FORM = '<!doctype html><title>Provider</title><form method="post"><label>Account <input name="login"></label><button>Continue</button></form>';
const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
const keys = { first: newKey(), second: newKey() };
const realNow = Date.now;
let wanted, provider, handle;

// One store for every provider that is built, so that a change of habit keeps the codes.
const stored = new Map();
const adapter = (kind) => ({
  upsert: async (id, value) => stored.set(kind + id, value),
  find: async (id) => stored.get(kind + id),
  findByUid: async (uid) => [...stored.values()].find((each) => each.kind === kind && each.uid === uid),
  consume: async (id) => Object.assign(stored.get(kind + id), { consumed: true }),
  destroy: async (id) => stored.delete(kind + id),
  revokeByGrantId: async () => {},
});

function build() {
  Date.now = () => realNow() + 1000 * wanted.ahead;
  provider = new Provider(`https://localhost:${port}`, {
    adapter,
    clients: [wanted.client],
    clientAuthMethods: [wanted.client.token_endpoint_auth_method],
    jwks: { keys: [{ ...keys[wanted.key].export({ format: "jwk" }), kid: wanted.key }] },
    cookies: { keys: ["for tests"] },
    pkce: { required: () => true },
    claims: { openid: ["sub"], profile: ["name", "preferred_username", "oid"], email: ["email"], groups: ["groups"] },
    conformIdTokenClaims: wanted.thin,
    features: { devInteractions: { enabled: false } },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...wanted.accounts[sub] }) }),
    async loadExistingGrant({ oidc }) {
      const grant = new oidc.provider.Grant({ clientId: oidc.client.clientId, accountId: oidc.session.accountId });
      grant.addOIDCScope(oidc.params.scope);
      await grant.save();
      return grant;
    },
  });
  provider.use(async (context, next) => {
    await next();
    if (context.body?.id_token) context.body.id_token = altered(context.body.id_token);
    else if (context.oidc?.route === "userinfo") Object.assign(context.body, wanted.userinfo);
    else if (context.oidc?.route === "discovery") Object.assign(context.body, wanted.description);
  });
  handle = provider.callback();
}

/** The token with the wanted `claims`, and the wanted `signer`: a key's name, `none` or `HS256`. */
function altered(token) {
  const { claims, signer } = wanted;
  if (!claims && !signer) return token;
  const [header, payload] = token.split(".", 2).map((part) => JSON.parse(Buffer.from(part, "base64url")));
  const parts = [{ ...header, ...(signer && !keys[signer] && { alg: signer }) }, { ...payload, ...claims }];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  const signature = signer === "none" ? Buffer.alloc(0)
    : signer === "HS256" ? createHmac("sha256", wanted.client.client_secret).update(signed).digest()
    : sign("sha256", Buffer.from(signed), keys[signer ?? wanted.key]);
  return `${signed}.${signature.toString("base64url")}`;
}

createServer({ cert: readFileSync(certificate), key: readFileSync(key) }, async (request, response) => {
  if (request.url === "/control") {
    wanted = await json(request);
    build();
    response.end();
  } else if (wanted.down) {
    request.socket.destroy();
  } else if (!request.url.startsWith("/interaction/")) {
    handle(request, response);
  } else if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html").end(FORM);
  } else {
    const accountId = new URLSearchParams(await text(request)).get("login");
    await provider.interactionFinished(request, response, accountId ? { login: { accountId } } : { error: "access_denied" });
  }
}).listen(port, "127.0.0.1");
