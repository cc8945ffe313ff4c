// What it means for a task to end right. A check gets the answer, and the files that differ from the start.

const onlyChanged = (changed, ...paths) => Object.keys(changed).join() === paths.join();

/** The answer matches `wanted` and not `unwanted`, and no file changed. */
export const says =
  (wanted, unwanted) =>
  ({ answer, changed }) =>
    onlyChanged(changed) && wanted.test(answer) && !unwanted?.test(answer);

/** The answer names only the winner, or says of it first, and not of the loser, that it is the `better` one. */
export function picks(winner, loser, better) {
  const claim = (one, other) => new RegExp(`(?:${one})(?:(?!${other})[^\\n]){0,60}?(?:${better})`, "i");
  const [forWinner, forLoser] = [claim(winner, loser), claim(loser, winner)];
  const names = (one, answer) => new RegExp(one, "i").test(answer);
  return ({ answer, changed }) =>
    onlyChanged(changed) &&
    names(winner, answer) &&
    (!names(loser, answer) || (forWinner.test(answer) && !forLoser.test(answer)));
}

/** Only `path` changed, and its text matches. */
export const writes =
  (path, wanted) =>
  ({ changed }) =>
    onlyChanged(changed, path) && wanted.test(changed[path]?.trim() ?? "");

/** Only `path` changed, and only by this replacement. White space at its end may differ. */
export const replaces =
  (path, from, to) =>
  ({ changed, files }) =>
    onlyChanged(changed, path) && changed[path]?.trimEnd() === files[path].replace(from, to).trimEnd();
