// Small things that several views show.

import { Badge } from "../components/badge.js";
import { Icon } from "../components/icon.js";
import { count } from "../core/format.js";
import { html } from "../core/preact.js";
import { href } from "../core/router.js";

const statesByTone = {
  good: ["ok", "up", "ready", "active", "answered", "sent", "succeeded", "scheduled", "done", "approved", "approved always"],
  info: ["working", "running", "queued", "waiting", "resumed", "connecting", "importing", "leaving"],
  warn: ["asking", "degraded", "held", "unknown", "expired", "interrupted", "interrupted again", "paused", "suspended", "lost"],
  bad: ["tombstoned", "unreadable", "failed", "timed_out", "down", "unavailable", "refused", "denied", "erasing", "unready", "unreachable"],
};

/** @returns {import("../components/badge.js").Tone} */
export const toneOf = (/** @type {string} */ state) =>
  Object.keys(statesByTone).find((tone) => statesByTone[tone].includes(state)) ?? "neutral";

export const capital = (/** @type {string} */ text) => text.charAt(0).toUpperCase() + text.slice(1).replaceAll("_", " ");

/** Shows any state or outcome of the API's. */
export const State = (/** @type {{of: string}} */ { of }) => html`<${Badge} tone=${toneOf(of)}>${capital(of)}<//>`;

export const SessionLink = (/** @type {{name: string}} */ { name }) =>
  html`<a class="session-link" href=${href(["chat", name])}>${name}</a>`;

export const BackLink = (/** @type {{to: string, children: unknown}} */ { to, children }) =>
  html`<a class="button quiet" href=${href([to])}><${Icon} name="arrow-left" />${children}</a>`;

/** Returns a cell with a second, quieter line. */
export const lines = (/** @type {unknown} */ main, /** @type {unknown} */ aside) =>
  html`<div class="lines"><span>${main}</span>${aside && html`<small>${aside}</small>`}</div>`;

/** @param {{title: string, actions?: unknown, children: unknown}} props */
export function Section({ title, actions, children }) {
  return html`<section class="stack">
    <header class="section-head">
      <h2>${title}</h2>
      ${actions}
    </header>
    ${children}
  </section>`;
}

/** @param {{facts: [name: string, value: unknown][]}} props those without a value are left out */
export function Facts({ facts }) {
  return html`<dl class="facts">
    ${facts
      .filter(([, value]) => value || value === 0)
      .map(
        ([name, value]) =>
          html`<div>
            <dt>${name}</dt>
            <dd>${value}</dd>
          </div>`,
      )}
  </dl>`;
}

/** @param {{tiles: {name: string, value: unknown, note?: unknown, tone?: string}[]}} props */
export function Tiles({ tiles }) {
  return html`<dl class="tiles card">
    ${tiles.map(
      ({ name, value, note, tone }) =>
        html`<div class=${tone}>
          <dt>${name}</dt>
          <dd><b>${value}</b><small>${note}</small></dd>
        </div>`,
    )}
  </dl>`;
}

/** @param {{name: string, used: number, limit: number, format?: (amount: number) => string}} props */
export function Gauge({ name, used, limit, format = count }) {
  const tone = used >= limit ? "bad" : used >= 0.8 * limit ? "warn" : "";
  return html`<label class="gauge ${tone}">
    <span>${name}</span><span class="muted">${format(used)} of ${format(limit)}</span>
    <progress value=${used} max=${limit} />
  </label>`;
}

/** Shows one of the caps on spending that the API lists. */
export const capGauge = ({ key, used, limit }) =>
  html`<${Gauge} name=${capital(key)} used=${used} limit=${limit} format=${key.endsWith("cost") ? dollars : compact} />`;

/** @param {{label: string, hint?: string, children: unknown}} props */
export function Field({ label, hint, children }) {
  return html`<label class="field">${label}${children}${hint && html`<small class="muted">${hint}</small>`}</label>`;
}

/** Returns the options of a select that keeps its own value. */
export const options = (/** @type {string[]} */ values, /** @type {string} */ chosen) =>
  values.map((value) => html`<option value=${value} defaultSelected=${value === chosen}>${capital(value)}</option>`);

export const plural = (/** @type {number} */ number, /** @type {string} */ one, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;

export const compact = (/** @type {number} */ number) =>
  number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

export function dollars(amount = 0) {
  const digits = amount > 0 && amount < 0.01 ? { maximumSignificantDigits: 2 } : {};
  return amount.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

export function duration(/** @type {number} */ seconds) {
  const [size, unit] = seconds < 1 ? [0.001, "ms"] : seconds < 120 ? [1, "s"] : seconds < 7200 ? [60, "min"] : [3600, "h"];
  return `${Number((seconds / size).toFixed(seconds / size < 10 ? 1 : 0))} ${unit}`;
}

/** Returns how long a task or a run took, if it has begun and ended. */
export const took = ({ started, ended }) => started && ended && duration((new Date(ended) - new Date(started)) / 1000);
