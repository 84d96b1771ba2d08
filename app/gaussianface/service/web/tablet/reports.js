// Tell the service that the tablet is alive, and which visits ended without its answer.
const REPORT_MILLISECONDS = 15_000;
const MOST_SENT = 100, MOST_KEPT = 1000;

export class Reports {
  /** Why the camera does not work, or null. */
  cameraProblem = null;
  #api;
  #storedAs;

  /** `beforeEach` is called ahead of each regular report. */
  constructor(api, caller, beforeEach, signal) {
    [this.#api, this.#storedAs] = [api, `gaussianface.tablet.visits.${caller.collection}/${caller.name}`];
    const timer = setInterval(() => {
      beforeEach();
      this.send();
    }, REPORT_MILLISECONDS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  get #waiting() {
    return JSON.parse(localStorage.getItem(this.#storedAs)) ?? [];
  }

  set #waiting(visits) {
    localStorage.setItem(this.#storedAs, JSON.stringify(visits.slice(-MOST_KEPT)));
  }

  /** It is kept until the service has it. Its id keeps it from being recorded twice. */
  add(visit) {
    const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.#waiting = [...this.#waiting, { ...visit, id, time: new Date() }];
    this.send();
  }

  async send() {
    const visits = this.#waiting.slice(0, MOST_SENT);
    if (!await this.#report(visits).catch(() => null) || !visits.length) return;
    this.#waiting = this.#waiting.filter(({ id }) => !visits.some((sent) => sent.id === id));
  }

  /** The moment of this call by the service's clock, or on a slow line an earlier one. */
  async serviceTime(signal) {
    const asked = performance.now();
    const { time } = await this.#report([], signal);
    return new Date(Date.parse(time) - (performance.now() - asked));
  }

  #report(visits, signal) {
    const problem = this.cameraProblem;
    const json = { status: problem ? "camera_down" : "online", problem, visits };
    return this.#api.json("POST", "v1/doors/reports", { json, signal });
  }
}
