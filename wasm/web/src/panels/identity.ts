// The identity graph, as one lane for each holder of roles. No line crosses another, however many there are.

import type { Graph, GraphLink, GraphNode } from "iamgate";

import { breakable, button, count, empty, h, paged, refill, type Child } from "../dom";
import type { Context } from "./context";

/** A node, with the links that lead to it and from it. */
interface Vertex extends GraphNode {
  inward: Edge[];
  outward: Edge[];
}

interface Edge extends Omit<GraphLink, "from" | "to"> {
  from: Vertex;
  to: Vertex;
}

const KINDS = { workload: "Workload", kubernetesAccount: "ServiceAccount", key: "Key", googleAccount: "Google account", principal: "Principal", resource: "Resource" };
const STATES = { broken: "✕ broken", unconfirmed: "? unconfirmed" };

let filter = "";

const isGrant = (edge: Edge): boolean => edge.label.includes("roles/") || edge.to.kind === "resource";
/** The links to `vertex` that its lane shows: those of its users, and of their workloads. */
const chain = (vertex: Vertex): Edge[] => vertex.inward.flatMap((edge) => [edge, ...workloads(edge.from)]);
const workloads = (vertex: Vertex): Edge[] => vertex.inward.filter((edge) => edge.from.kind === "workload");
/** Grants on accounts are shown in the lane of the account. */
const grants = (vertex: Vertex): Edge[] => vertex.outward.filter((edge) => isGrant(edge) && (edge.to.kind !== "googleAccount" || vertex.kind === "googleAccount"));
const isBroken = (vertex: Vertex): boolean => [...vertex.inward, ...grants(vertex)].some((edge) => edge.state === "broken");

function lanesOf(graph: Graph): Vertex[] {
  const vertices = graph.nodes.map((node): Vertex => ({ ...node, inward: [], outward: [] }));
  for (const link of graph.links) {
    const [from, to] = [vertices[link.from], vertices[link.to]];
    if (!from || !to) continue;
    from.outward.push({ ...link, from, to });
    to.inward.push({ ...link, from, to });
  }
  const lanes = vertices.filter((vertex) => vertex.kind === "googleAccount" || grants(vertex).length > 0);
  return lanes.sort((a, b) => Number(isBroken(b)) - Number(isBroken(a)));
}

export async function identity(context: Context): Promise<Child> {
  const graph = await context.checker.call("graph", context.files, context.options);
  const gaps = graph.gaps.map(({ file, reason }) => h("p", { class: "consequence" }, `Not shown: ${file}: ${reason}`));
  const lanes = lanesOf(graph);
  if (lanes.length === 0) return [empty("These files have no accounts, grants or keys."), gaps];

  const picture = h("div", {});
  const search = h("input", { type: "search", value: filter, placeholder: "Filter", "aria-label": "Filter the graph", "data-key": "filter" });
  const draw = (): void => {
    filter = search.value;
    const matches = (vertex: Vertex): boolean => {
      const labels = [...chain(vertex), ...grants(vertex)].flatMap((edge) => [edge.label, edge.from.label, edge.to.label]);
      return [vertex.label, ...labels].some((label) => label.toLowerCase().includes(filter.toLowerCase()));
    };
    const shown = lanes.filter(matches);
    refill(picture, shown.length > 0 ? paged(h("ul", { class: "lanes" }), shown, (vertex) => lane(context, vertex)) : empty("Nothing matches."));
  };
  search.addEventListener("input", draw);
  draw();
  const broken = graph.links.filter((link) => link.state === "broken").length;
  const accounts = graph.nodes.filter((node) => node.kind === "googleAccount").length;
  const title = `${count(accounts, "Google account")}, ${broken > 0 ? count(broken, "broken link") : "no broken link"}`;
  return [h("div", { class: "toolbar" }, h("h2", {}, title), search), picture, gaps];
}

function lane(context: Context, holder: Vertex): HTMLElement {
  const box = (vertex: Vertex): HTMLElement => {
    const [, name = vertex.label, rest] = /^(.+?)(@.*| in \S+)$/.exec(vertex.label) ?? [];
    return button({ class: `node ${vertex.kind}` }, () => context.jump(vertex.location), h("small", {}, KINDS[vertex.kind], vertex.cluster && ` · ${vertex.cluster}`), h("b", {}, breakable(name)), rest && h("small", {}, breakable(rest)));
  };
  const arrow = (edge: Edge): HTMLElement => {
    const text = edge.state === "holds" ? edge.label.replace(/^roles\/(iam\.)?/, "") : STATES[edge.state];
    const title = `${edge.from.label} ${edge.label} ${edge.to.label}${edge.state === "holds" ? "" : ` (${edge.state}: ${edge.reason ?? ""})`}`;
    return button({ class: `edge ${edge.state}`, title }, () => context.jump(edge.location), h("span", {}, breakable(text)));
  };
  const user = (edge: Edge): HTMLElement =>
    edge.from.kind === "workload"
      ? h("li", { class: "direct" }, box(edge.from), arrow(edge))
      : h("li", {}, h("ul", { class: "workloads" }, workloads(edge.from).map((run) => h("li", {}, box(run.from)))), box(edge.from), arrow(edge));
  const role = (edge: Edge): HTMLElement =>
    h("li", {}, button({ class: `node role ${edge.state}` }, () => context.jump(edge.location),
      edge.state === "broken" && h("small", {}, STATES.broken), h("b", {}, breakable(edge.label.replace(/^roles\//, ""))), h("small", {}, `on ${edge.to.label}`)));
  return h("li", { class: isBroken(holder) ? "lane broken" : "lane" },
    h("ul", { class: "users" }, holder.inward.map(user)),
    box(holder),
    h("ul", { class: "roles" }, grants(holder).map(role)),
  );
}
