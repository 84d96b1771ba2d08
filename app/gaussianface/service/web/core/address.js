// The console's addresses, such as `#people?q=10`. They name a view, its options and a collection.

/** A query string, without the options that are empty. */
export const queryOf = (options) => String(new URLSearchParams(
  Object.entries(options).filter(([, value]) => value !== "" && value != null),
));

/** It stays in the collection that is open, unless `options` name another. */
export function addressOf(view, options = {}) {
  const query = queryOf({ collection: currentAddress().options.collection, ...options });
  return query ? `#${view}?${query}` : `#${view}`;
}

export function currentAddress() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { view, options: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** Put a view's filters in the address, so that Back and a copied link restore them. */
export const rememberOptions = (view, options) =>
  history.replaceState(history.state, "", addressOf(view, options));
