// Two ways to run a request: reads give way to newer ones, and changes run once, to their end.
import { Problem } from "./api.js";
import { clearFieldErrors, showBesideField } from "./field-errors.js";
import { notify } from "./notice.js";

/** Runs one piece of work at a time. A newer one, or leaving the view, aborts the one before. */
export class Latest {
  #current = null;

  constructor(viewSignal) {
    this.viewSignal = viewSignal;
  }

  get running() {
    return this.#current !== null;
  }

  cancel() {
    this.#current?.abort();
    this.#current = null;
  }

  /** `work` is given a signal. `onProblem` is not called for work that was aborted. */
  async run(work, onProblem) {
    this.cancel();
    const own = (this.#current = new AbortController());
    const signal = AbortSignal.any([own.signal, this.viewSignal]);
    try {
      await work(signal);
    } catch (problem) {
      if (signal.aborted) return;
      onProblem(problem);
      if (!(problem instanceof Problem)) throw problem;
    } finally {
      if (this.#current === own) this.#current = null;
    }
  }
}

/**
 * Run a change, unless `control` is running one already, and show any error.
 * It goes beside the field of the control's form that it is about, or else in `errorLine`.
 */
export async function change(control, errorLine, work) {
  if (control.ariaDisabled === "true") return;
  control.ariaDisabled = "true"; // `disabled` would drop the keyboard's focus.
  errorLine.textContent = "";
  clearFieldErrors(control.form);
  try {
    await work();
  } catch (problem) {
    if (!showBesideField(control.form, problem)) showProblem(errorLine, problem.message);
    if (!(problem instanceof Problem)) throw problem;
  } finally {
    control.ariaDisabled = null;
  }
}

function showProblem(errorLine, message) {
  if (!errorLine.isConnected) return notify(`A change was not confirmed. ${message}`);
  errorLine.textContent = message;
  errorLine.scrollIntoView({ block: "nearest" });
}

/**
 * Send a change, then `reload` what it concerns. If its reply was lost, `isDone` tells from the
 * reloaded state whether it happened, so that the user never reads of a failure that was none.
 */
export async function sendAndCheck(send, reload, isDone) {
  try {
    await send();
  } catch (problem) {
    const state = await reload().catch(() => undefined);
    const mayBeDone = problem.unconfirmed || problem.code === "not_found";
    if (mayBeDone && state !== undefined && isDone(state)) return;
    if (problem.unconfirmed) {
      problem.message += state === undefined
        ? " It is not known whether the change was made."
        : " The change has not been made so far.";
    }
    throw problem;
  }
  await reload().catch((problem) => {
    if (problem instanceof Problem) problem.message = `Done, but this view is out of date. ${problem.message}`;
    throw problem;
  });
}
