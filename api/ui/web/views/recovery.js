import { Badge } from "../components/badge.js";
import { Icon } from "../components/icon.js";
import { Page } from "../components/page.js";
import { Loaded } from "../components/states.js";
import { count, dateTime } from "../core/format.js";
import { html, useState } from "../core/preact.js";
import { href } from "../core/router.js";
import { Paged } from "./list.js";
import { useLive } from "./live.js";
import { plural, Tiles, toneOf } from "./parts.js";
import { useUndecided } from "./problems.js";
import { Case } from "./recovery_case.js";

/** How many boots are unfolded at first. Each one that is asks for its cases. */
const unfoldedMax = 4;

export function Recovery() {
  const load = useLive("/recovery/boots");
  return html`<${Page} title="Recovery" about="What each restart interrupted, and what became of it.">
    <${Loaded} load=${load}>${({ boots }) => html`<${History} boots=${boots} />`}<//>
  <//>`;
}

/** Returns how many of some boots' cases have one of some outcomes. */
const casesOf = (boots, /** @type {string[]} */ outcomes) =>
  boots
    .flatMap((boot) => Object.entries(boot.outcomes))
    .reduce((sum, [outcome, cases]) => sum + (outcomes.includes(outcome) ? cases : 0), 0);

function History({ boots }) {
  const crashes = boots.filter((boot) => boot.after === "crash").length;
  const { tombstoned, held, moreHeld } = useUndecided();
  // A boot whose cases all went on to the next has nothing to add to that.
  const telling = boots.filter((boot) => Object.keys(boot.outcomes).some((outcome) => outcome !== "interrupted again"));
  const unfolded = telling.slice(0, unfoldedMax);
  const link = (view, query, text) => html`<a href=${href([view], query)}>${text}</a>`;
  const cases = (outcomes) => count(casesOf(boots, outcomes)) + (boots.some((boot) => boot.more) ? "+" : "");

  return html`<${Tiles}
      tiles=${[
        { name: "Crashes", value: count(crashes), note: `in ${plural(boots.length, "boot")} on record` },
        { name: "Recovered", value: cases(["answered"]), note: "turns went on to an answer", tone: "good" },
        { name: "In progress", value: cases(["waiting", "resumed"]), note: "turns have yet to end" },
        {
          name: "Yours to decide",
          value: count(tombstoned + held) + (moreHeld ? "+" : ""),
          tone: tombstoned + held > 0 ? "warn" : "",
          note: [
            link("sessions", { state: "tombstoned" }, `${count(tombstoned)} tombstoned`),
            ", ",
            link("deliveries", { held: true }, `${count(held)} held`),
          ],
        },
      ]}
    />
    <ol class="timeline">
      ${boots.map((boot) => html`<${Boot} key=${boot.number} boot=${boot} unfold=${unfolded.includes(boot)} />`)}
    </ol>`;
}

function Boot({ boot, unfold }) {
  const { after, running, node } = boot;
  const [chosen, choose] = useState();
  const outcomes = Object.entries(boot.outcomes);
  const open = outcomes.length > 0 && (chosen ?? unfold);
  const crashed = after === "crash";
  const cause = crashed ? "after a crash" : after ? "after a clean stop" : boot.number === 1 ? "the first start" : "";

  const heading = html`<b>Boot ${boot.number}${node && ` on ${node}`}</b>
    <span class="muted">${cause}${cause && " · "}<time datetime=${boot.started}>${dateTime(boot.started)}</time></span>
    ${running && html`<${Badge} tone="info">Running<//>`}`;

  return html`<li class="boot ${crashed ? "bad" : "neutral"}">
    <span class="boot-mark"><${Icon} name=${crashed ? "triangle-alert" : "play"} /></span>
    ${
      outcomes.length === 0
        ? html`<div class="boot-head">${heading}<span class="boot-found muted">Nothing was interrupted</span></div>`
        : html`<button class="boot-head" aria-expanded=${open} onClick=${() => choose(!open)}>
            ${heading}
            <${Icon} name=${open ? "chevron-down" : "chevron-right"} />
            <span class="boot-found row">
              ${outcomes.map(([outcome, cases]) => html`<${Badge} tone=${toneOf(outcome)}>${count(cases)} ${outcome === "send" ? "cut off in sending" : outcome}<//>`)}
              ${boot.more && html`<${Badge}>and more<//>`}
            </span>
          </button>`
    }
    ${
      open &&
      html`<${Paged} from="/recovery" field="cases" limit=${20} query=${{ boot: boot.number }} everyMs=${running ? 5000 : 15_000}>
        ${(cases) =>
          html`<ul class="cases card">
            ${cases.map((found) => html`<${Case} key=${found.id} found=${found} />`)}
          </ul>`}
      <//>`
    }
  </li>`;
}
