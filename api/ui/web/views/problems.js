import { Button } from "../components/button.js";
import { Callout } from "../components/states.js";
import { sentence } from "../core/format.js";
import { html } from "../core/preact.js";
import { href } from "../core/router.js";
import { useLive } from "./live.js";
import { plural } from "./parts.js";

/**
 * What a status says of a problem elsewhere, and where it is cured. A problem with no entry is shown as it is.
 * @type {{about: RegExp, details?: (status: object, id: string) => (string | undefined)[], cure?: string, view?: string}[]}
 */
const cures = [
  {
    about: /^channel (.+) is /,
    details: (status, id) => [status.channels.find((channel) => channel.id === id)?.detail],
    view: "Channels",
  },
  { about: /^MCP server (.+) is /, details: (status, id) => [status.mcp.find((server) => server.id === id)?.detail] },
  { about: /breaker/, view: "Channels" },
  { about: /config file/, details: (status) => [status.config.rejected], cure: "Mend the file, and it is read again." },
  { about: /came up at boot/, details: (status) => status.startup ?? [] },
  { about: /spending cap/, cure: "It is renewed with its day or month, and the operator can raise it." },
  { about: /the store|the database/, details: (status) => [status.storage] },
  { about: /its cluster/, details: (status) => [status.outside] },
  { about: /could not be listed/, details: (status) => [status.boot.problem] },
  {
    about: /have a fault/,
    details: (status) => status.faults.slice(0, 10).map(({ actor, reason }) => `${actor.kind} ${actor.name}: ${reason}`),
  },
  { about: /cannot run/, view: "Tenants" },
];

/** The gateway's messages put commands between backticks. */
export const withCode = (/** @type {string} */ text) =>
  text.split("`").map((piece, i) => (i % 2 ? html`<code>${piece}</code>` : piece));

export function Problems({ status }) {
  return (status.problems ?? []).map((problem) => {
    const { about, details, cure, view } = cures.find(({ about }) => about.test(problem)) ?? {};
    const notes = [...(details?.(status, about.exec(problem)[1]) ?? []), cure].filter(Boolean);
    const link = view && html`<${Button} small href=${href([view.toLowerCase()])}>${view}<//>`;
    return html`<${Callout} key=${problem} tone=${status.status === "unavailable" ? "bad" : "warn"} action=${link}>
      <b>${withCode(sentence(problem))}</b>
      ${notes.map((note) => html`<p>${withCode(sentence(note))}</p>`)}
    <//>`;
  });
}

/** Counts what waits for a person, whichever boot it came from. */
export function useUndecided() {
  const everyMs = 15_000;
  const sessions = useLive("/sessions", { query: { state: "tombstoned", limit: 1 }, everyMs }).data;
  const held = useLive("/deliveries", { query: { held: true, limit: 100 }, everyMs }).data;
  return { tombstoned: sessions?.total ?? 0, held: held?.deliveries.length ?? 0, moreHeld: Boolean(held?.next) };
}

/** @param {{approvals: number}} props */
export function Undecided({ approvals }) {
  const { tombstoned, held, moreHeld } = useUndecided();
  const notice = (tone, icon, link, headline, text) =>
    html`<${Callout} tone=${tone} icon=${icon} action=${html`<${Button} small href=${link}>Review<//>`}
      ><b>${headline}</b> ${text}<//
    >`;

  return [
    approvals > 0 &&
      notice("info", "shield-alert", href(["approvals"]), `${plural(approvals, "call waits", "calls wait")} for an approval.`),
    tombstoned > 0 &&
      notice(
        "warn",
        "life-buoy",
        href(["sessions"], { state: "tombstoned" }),
        `${plural(tombstoned, "session is", "sessions are")} tombstoned.`,
        "Messages there are refused until a recover or a reset.",
      ),
    held > 0 &&
      notice(
        "warn",
        "send",
        href(["deliveries"], { held: true }),
        `${moreHeld ? "Over " : ""}${plural(held, "reply is", "replies are")} held.`,
        "What failed or is in doubt is kept for 7 days, to be resent.",
      ),
  ];
}
