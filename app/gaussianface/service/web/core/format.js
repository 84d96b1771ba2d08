// Numbers and times in words. Times are in the service's zone, in which it also reads dates.

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export const oneIn = (rate) =>
  `1 in ${(1 / rate).toLocaleString("en", { maximumFractionDigits: rate > 0.1 ? 1 : 0 })}`;

const formats = new Map(); // By zone. Making one is slow, and a page of the trail needs many.

/** `{date: "2030-01-31", time: "17:00:00"}` for an RFC 3339 time, in `timeZone`. */
export function clockTime(instant, timeZone) {
  if (!formats.has(timeZone)) {
    const digits = ["month", "day", "hour", "minute", "second"].map((name) => [name, "2-digit"]);
    const options = { timeZone, hourCycle: "h23", year: "numeric", ...Object.fromEntries(digits) };
    formats.set(timeZone, new Intl.DateTimeFormat("en", options));
  }
  const parts = formats.get(timeZone).formatToParts(new Date(instant));
  const { year, month, day, hour, minute, second } =
    Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  return { date: `${year.padStart(4, "0")}-${month}-${day}`, time: `${hour}:${minute}:${second}` };
}

export function timeText(instant, timeZone) {
  const { date, time } = clockTime(instant, timeZone);
  return `${date} ${time}`;
}

/** One end of a period as `{date, time}`. `time` is empty where the whole day counts. */
export function periodEnd(name, instant, timeZone) {
  if (!instant) return { date: "", time: "" };
  const { date, time } = clockTime(instant, timeZone);
  const wholeDay = time === (name === "valid_from" ? "00:00:00" : "23:59:59");
  return { date, time: wholeDay ? "" : time.slice(0, 5) };
}

export function validityText(subject, timeZone) {
  const [from, until] = ["valid_from", "valid_until"]
    .map((name) => Object.values(periodEnd(name, subject[name], timeZone)).join(" ").trim());
  if (from && until) return `${from} to ${until}`;
  return from ? `From ${from}` : until ? `Until ${until}` : "No end date";
}
