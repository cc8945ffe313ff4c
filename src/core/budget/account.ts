export const MEASURES = ["tokens", "cost", "calls", "ms"] as const;
/** Beyond this many, the holds that crashes left are added to what is spent, and forgotten. */
const LAPSED_HOLDS_KEPT = 20;

/** What a budget counts: `tokens` in and out, `cost` in US dollars, model `calls`, and time in `ms`. */
export type Amounts = Record<(typeof MEASURES)[number], number>;

export const NOTHING: Amounts = { tokens: 0, cost: 0, calls: 0, ms: 0 };

/** The most that one call can take. Each has an id, so that a write whose answer was lost can be repeated. */
export interface Hold {
  amounts: Amounts;
  /** The ledger's `stamp` when the call last said that it is under way. */
  at: number;
}

export interface Account {
  spent: Amounts;
  holds: Readonly<Record<string, Hold>>;
  /** How many more times a person has allowed the limits. */
  grants: number;
}

/** An account in sums. */
export interface Balance {
  /** With all that calls which crashed had held, since they may have been billed. */
  spent: Amounts;
  /** By calls that are under way. */
  held: Amounts;
  grants: number;
}

export type IsLive = (hold: Hold) => boolean;

export function plus(a: Amounts, b: Amounts): Amounts {
  return Object.fromEntries(MEASURES.map((measure) => [measure, a[measure] + b[measure]])) as Amounts;
}

/** Reads a stored account. Format 1 had one sum, `held`, for all its calls. */
export function accountIn(stored: unknown): Account {
  const {
    spent = NOTHING,
    grants = 0,
    holds,
    held,
    heldAt = 0,
  } = (stored ?? {}) as Partial<Account & { held: Amounts; heldAt: number }>;
  return { spent, grants, holds: holds ?? (held?.calls ? { earlier: { amounts: held, at: heldAt } } : {}) };
}

export function balanceOf({ spent, holds, grants }: Account, isLive: IsLive): Balance {
  const balance = { spent, held: NOTHING, grants };
  for (const hold of Object.values(holds)) {
    const sum = isLive(hold) ? "held" : "spent";
    balance[sum] = plus(balance[sum], hold.amounts);
  }
  return balance;
}

export function withHold(account: Account, id: string, hold: Hold): Account {
  return { ...account, holds: { ...account.holds, [id]: hold } };
}

/** Puts what a call `used` in the place of its hold. With no such hold, that has been done. */
export function settled(account: Account, id: string, used: Amounts): Account {
  const { [id]: hold, ...holds } = account.holds;
  return hold ? { ...account, spent: plus(account.spent, used), holds } : account;
}

/** The latest lapsed holds stay, since a call that was only slow, or met a jump of the clock, may yet settle. */
export function tidied(account: Account, isLive: IsLive): Account {
  const lapsed = Object.entries(account.holds).filter(([, hold]) => !isLive(hold));
  return lapsed
    .slice(0, -LAPSED_HOLDS_KEPT)
    .reduce((rest, [id, hold]) => settled(rest, id, hold.amounts), account);
}
