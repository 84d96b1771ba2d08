// The messages of one language at a time. Each language has a catalogue in languages/.
export const LANGUAGES = { en: "English", de: "Deutsch", es: "Español", fr: "Français", pt: "Português", ar: "العربية" };
const RIGHT_TO_LEFT = ["ar"];

const catalogues = {};
export let language = "en";

/** The first of these tags, such as "pt-BR", that has a catalogue. Otherwise English. */
export const bestLanguage = (tags) =>
  tags.map((tag) => tag?.toLowerCase().split(/[-_]/)[0]).find((code) => Object.keys(LANGUAGES).includes(code)) ?? "en";

export const direction = () => (RIGHT_TO_LEFT.includes(language) ? "rtl" : "ltr");

/** `fetchJson` takes the catalogue's URL. Nothing changes if it fails. */
export async function useLanguage(code, fetchJson) {
  catalogues[code] ??= await fetchJson(new URL(`languages/${code}.json`, import.meta.url));
  language = code;
}

/** Undefined if the catalogue has no such message, as for a code that a newer service added. */
export const text = (key) => catalogues[language][key];

/** A message as a list of children, with `value`, which may be an element, in place of its {name}. */
export const textWith = (key, value) => text(key).split(/(\{\w+\})/).map((part, index) => (index % 2 ? value : part));
