// A trial is a thread that tries something out: a fork from the inspector, or the run of a saved case. It has no
// effect on the world unless a person allows that.

/** The data of `trial`. The thread is a trial from that entry on. */
export interface TrialData {
  /** The questions of a trial have this in their names, so that no answer from before it counts. */
  id: string;
  /** For a fork: the thread that it was copied from, and the position of the call or step there. */
  from?: { thread: string; position: number };
  /** The name of the model that is asked in place of each agent's own. */
  model?: string;
  /** The system prompt of the agent at `path`, and of any other whose own is `replaces`. */
  system?: { text: string; path: string; replaces?: string };
}

export const TRIAL_REASON = "This thread is a fork, and the call would have a real effect.";

/** Begins the id of a thread that has the run of an evaluation's trial. */
export const EVALUATED = "eval-";

/** Whether it is the id of such a run or of a fork from the inspector, which are nobody's conversations. */
export const isTrialThread = (thread: string) => /^(?:eval|fork-\w{8})-[0-9A-Z]{26}$/.test(thread);
