const CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/** A ULID: 10 characters of time, so that ids sort by age, and 16 of randomness. */
export function ulid(): string {
  const time = Array.from(Date.now().toString(32).padStart(10, "0"), (digit) => parseInt(digit, 32));
  const random = crypto.getRandomValues(new Uint8Array(16));
  return [...time, ...random].map((value) => CROCKFORD[value % 32]).join("");
}
