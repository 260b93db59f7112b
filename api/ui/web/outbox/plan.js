// What the outbox holds, and what it decides. Nothing here does I/O.

/**
 * @typedef {object} Letter a message that the user has sent, until the transcript shows it
 * @property {number} id its place in the outbox
 * @property {string} key its idempotency key, which every try carries
 * @property {string} owner only their credential sends it, and only they see it
 * @property {string} tenant
 * @property {string} session
 * @property {string} text
 * @property {{name: string, type: string, size: number, data?: Blob}[]} files
 * @property {number} after the last entry that was in sight when it was written
 * @property {number} asked when the user last asked for it to be sent
 * @property {"queued" | "sending" | "accepted" | "refused" | "held"} state the last two wait for the user
 * @property {boolean} [tried] whether the gateway may have it
 * @property {string} [turn] once it is accepted
 * @property {string} [problem]
 * @property {number} [notBefore]
 */

const minute = 60_000;
/** The gateway keeps a key for 24 hours. Past that, it could not tell a repeat from a new message. */
const lifeMs = 23 * 60 * minute;
const retryMs = 2000;

const commandPattern = /^\s*\/(new|reset|stop|status|resend|recover|retry|approve|deny|compact|model|update|help|start)(\s|$)/i;

/** Returns the command that a text begins with, if any. */
const commandOf = (/** @type {string} */ text) => commandPattern.exec(text)?.[1].toLowerCase();

export const unsent = (/** @type {Letter} */ letter) => letter.state === "queued" || letter.state === "sending";

/**
 * Returns the letters that wait for no other. Each session's go in order, but a command
 * passes a letter that is stuck, since it may be the cure.
 * @param {Letter[]} letters oldest first
 */
export function heads(letters) {
  /** @type {Map<string, "stuck" | "moving">} */
  const lines = new Map();
  return letters.filter((letter) => {
    const line = JSON.stringify([letter.tenant, letter.session]);
    const ahead = lines.get(line);
    if (letter.state === "accepted" || ahead === "moving" || (ahead === "stuck" && !commandOf(letter.text))) return false;
    lines.set(line, unsent(letter) && !letter.problem ? "moving" : "stuck");
    return unsent(letter);
  });
}

/** Returns why a letter that the gateway has no receipt for must not go without the user's word, if it must not. */
export function reasonToHold(/** @type {Letter} */ letter, /** @type {number} */ now) {
  const age = now - letter.asked;
  if (age > lifeMs && letter.tried)
    return "It is a day old, and the gateway can no longer say whether it arrived. Look in the chat before you send it again.";
  if (age > lifeMs) return "It is a day old, and was never sent.";
  if (age > minute && ["stop", "approve", "deny"].includes(commandOf(letter.text)))
    return "By now it may act on other work than you meant.";
}

/** Reports whether an accepted letter has been kept long enough for a chat that nobody opened. */
export const spent = (/** @type {Letter} */ letter, /** @type {number} */ now) =>
  letter.state === "accepted" && now - letter.asked > lifeMs;

/** @returns {Partial<Letter>} */
export function accepted(/** @type {Letter} */ letter, /** @type {string} */ turn) {
  return { state: "accepted", turn, problem: undefined, files: letter.files.map(({ data, ...file }) => file) };
}

/**
 * @param {import("../core/api.js").ApiError} error
 * @param {number} now
 * @param {boolean} [inDoubt] says that the error is for its receipt, and so an earlier try may have arrived
 * @returns {Partial<Letter>}
 */
export function failed(error, now, inDoubt) {
  // Neither says anything of the letter: it goes once the gateway, or its owner, is back.
  if (error.status === 0 || error.status === 401) return { state: "queued", problem: undefined, notBefore: now + retryMs };
  if (error.passing) return { state: "queued", problem: error.message, notBefore: now + Math.max(error.retryAfterMs, retryMs) };
  if (inDoubt) return { state: "held", problem: `It may have arrived, and its receipt cannot be read: ${error.message}` };
  return { state: "refused", problem: error.message };
}
