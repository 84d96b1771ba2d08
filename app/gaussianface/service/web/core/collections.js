// The collections that a key can see, and calls that stay within one of them.
import { call, json, subjectPath } from "./api.js";

export const DEFAULT_COLLECTION = "default";

/** Resolves to what the service tells this caller about collections. A door's key is told nothing. */
export async function collectionsFor(caller, signal) {
  if (caller.role === "door") return [];
  if (caller.role !== "enrol" || reachesAllCollections(caller)) return (await json("GET", "v1/collections", { signal })).collections;
  return [await json("GET", collectionPath(caller.collection ?? DEFAULT_COLLECTION), { signal })];
}

export const collectionPath = (id) => `v1/collections/${encodeURIComponent(id)}`;

/** For a key or a caller. It covers the collections that are made later too. */
export const reachesAllCollections = ({ role, collection, key_id: id }) => (role === "admin" || id.startsWith("account-")) && !collection;

/** Whether the caller runs the whole service, and so may make collections and webhooks. */
export const isOperator = (caller) => caller.role === "admin" && !caller.collection && !caller.groups;

/**
 * `call`, `json` and look-ups for one collection. Each view gets its own, so a change that is
 * still under way when the user switches collections ends where it began.
 */
export function apiOf(collection) {
  const within = (request = {}) => ({ ...request, query: { ...request.query, collection } });
  const api = {
    call: (method, path, request) => call(method, path, within(request)),
    json: (method, path, request) => json(method, path, within(request)),
    /** A subject, or null if nobody has this id. */
    findSubject: (id, signal) => api.json("GET", subjectPath(id), { signal }).catch((problem) => {
      if (problem.code === "not_found" && problem.field !== "collection") return null;
      throw problem;
    }),
    /** The same for `{uid}` or `{badge}`. */
    findBy: async (query, signal) => (await api.json("GET", "v1/subjects", { query, signal })).subjects[0] ?? null,
  };
  return api;
}
