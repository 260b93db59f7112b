import { Page } from "../components/page.js";
import { Loaded } from "../components/states.js";
import { Time } from "../components/time.js";
import { count } from "../core/format.js";
import { html } from "../core/preact.js";
import { Chart } from "./chart.js";
import { Switch } from "./list.js";
import { useLive } from "./live.js";
import { capGauge, compact, dollars, duration, Facts, lines, plural, Section, State, Tiles } from "./parts.js";
import { Problems, Undecided } from "./problems.js";

export function Overview({ route }) {
  const status = useLive("/status");
  const span = route.query.span === "month" ? "month" : "day";
  const series = useLive("/usage/series", { query: { span }, everyMs: 15_000 });
  const spans = html`<${Switch}
    name="span"
    label="Span"
    choices=${[
      ["", "24 hours"],
      ["month", "30 days"],
    ]}
  />`;

  return html`<${Page} title="Overview" about="How the gateway stands, and what it has been doing.">
    <${Loaded} load=${status}>${(data) => html`<${Health} status=${data} />`}<//>
    <${Section} title="Activity" actions=${spans}>
      <${Loaded} load=${series}>${(data) => html`<${Charts} span=${span} ...${data} />`}<//>
    <//>
    ${status.data && html`<${Parts} status=${status.data} />`}
    ${status.data?.node && html`<${Nodes} />`}
  <//>`;
}

function Nodes() {
  const cluster = useLive("/cluster");
  const row = (node, home) => {
    const about = [
      plural(node.shards, "shard"),
      `${plural(node.turns_running, "turn")} running`,
      node.name === home && "has the channels and jobs",
      `version ${node.version}`,
    ];
    return html`<li key=${node.lease}>${lines(node.name, about.filter(Boolean).join(" · "))}<${State} of=${node.state} /></li>`;
  };
  return html`<${Section} title="Nodes">
    <${Loaded} load=${cluster}>${({ nodes, home }) => html`<ul class="rows card">${nodes.map((node) => row(node, home))}</ul>`}<//>
  <//>`;
}

function Health({ status }) {
  const { approvals_waiting: approvals, channels, today, boot } = status;
  const [health, tone] = { ok: ["Healthy", "good"], degraded: ["Degraded", "warn"], unavailable: ["Unavailable", "bad"] }[
    status.status
  ];
  const up = channels.filter(({ state }) => state === "up").length;
  return html`<${Tiles}
      tiles=${[
        { name: "Gateway", value: health, tone, note: html`Boot ${boot.boot}${status.node && ` on ${status.node}`}, <${Time} at=${boot.started} />` },
        { name: "Turns running", value: count(status.turns_running), note: `${count(status.turns_waiting)} waiting for a slot` },
        { name: "Channels up", value: count(up), note: `of ${count(channels.length)}` },
        { name: "Spent today", value: dollars(today.cost), note: `${compact(today.input + today.output)} tokens` },
      ]}
    />
    <div class="notices stack">
      <${Problems} status=${status} />
      <${Undecided} approvals=${approvals} />
    </div>`;
}

/** A point's start has the tenant's own clock in it, which is the one that its days and caps go by. */
const clocks = {
  day: ({ start }) => start.slice(11, 16),
  month: ({ start }) =>
    new Date(start.slice(0, 10)).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" }),
};

function Charts({ span, points, total }) {
  const shared = { points, total, when: clocks[span] };
  const bars = (name, field, ink = "first") => ({ name, ink, shape: "bars", value: (point) => point[field] });
  const line = (name, ink) => ({ name, ink, shape: "line", value: (point) => (point.turns ? point[name] : undefined) });
  return html`<div class="pairs">
    <${Chart}
      title="Turns"
      plots=${[bars("ended", "turns"), bars("failed", "failed", "trouble")]}
      format=${count}
      least=${2}
      ...${shared}
    />
    <${Chart}
      title="Latency"
      plots=${[line("p50", "first"), line("p95", "second")]}
      format=${duration}
      least=${0.01}
      ...${shared}
    />
    <${Chart} title="Spend" plots=${[bars("spent", "cost")]} format=${dollars} least=${0.02} ...${shared} />
    <${Chart} title="Tokens" plots=${[bars("in and out", "tokens", "second")]} format=${compact} least=${2} ...${shared} />
  </div>`;
}

function Parts({ status }) {
  const { agents, channels, mcp, caps, config } = status;
  const row = (name, aside, end) => html`<li>${lines(name, aside)}${end}</li>`;
  return html`<div class="pairs">
    <${Section} title="Agents and connections">
      <ul class="rows card">
        ${agents?.map(({ id, model, access }) => row(id, model || "No model", html`<${State} of="${access} access" />`))}
        ${channels.map(({ id, type, state }) => row(id, `${type} channel`, html`<${State} of=${state} />`))}
        ${mcp?.map(({ id, tools, state }) => row(id, `MCP server, ${plural(tools, "tool")}`, html`<${State} of=${state} />`))}
      </ul>
    <//>
    <${Section} title="Gateway">
      <div class="card padded stack">
        ${caps?.map(capGauge)}
        <${Facts}
          facts=${[
            ["Version", status.version],
            ["Settings read", html`<${Time} at=${config.since} />`],
            ["Sessions in memory", status.pid && count(status.sessions_in_memory)],
            ["Sandbox", status.sandbox],
          ]}
        />
      </div>
    <//>
  </div>`;
}
