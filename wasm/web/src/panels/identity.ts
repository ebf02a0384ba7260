// The identity graph, as one lane for each holder of roles. No line crosses another, however many there are.

import type { Graph, GraphLink, GraphNode, Location } from "iamgate";

import { breakable, button, count, empty, h, paged, prose, refill, type Child } from "../dom";
import type { Context } from "./context";
import { cited, counted, STATES, unread } from "./parts";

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

let filter = "";

const isGrant = (edge: Edge): boolean => edge.label.includes("roles/") || edge.to.kind === "resource";
/** The links to `vertex` that its lane shows: those of its users, and of their workloads. */
const chain = (vertex: Vertex): Edge[] => vertex.inward.flatMap((edge) => [edge, ...workloads(edge.from)]);
const workloads = (vertex: Vertex): Edge[] => vertex.inward.filter((edge) => edge.from.kind === "workload");
/** Grants on accounts are shown in the lane of the account. */
const grants = (vertex: Vertex): Edge[] => vertex.outward.filter((edge) => isGrant(edge) && (edge.to.kind !== "googleAccount" || vertex.kind === "googleAccount"));
const isBroken = (vertex: Vertex): boolean => [...chain(vertex), ...grants(vertex)].some((edge) => edge.state === "broken");
/** Where a click on a link leads: to its fault, if it has one. */
const placeOf = (link: Pick<GraphLink, "fault" | "location">): Location => link.fault ?? link.location;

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
  const lanes = lanesOf(graph);
  const troubles = doubts(context, graph);
  if (graph.nodes.length === 0 && !troubles) return [unread(context), empty("No accounts, grants or keys were found.")];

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
  const accounts = graph.nodes.filter((node) => node.kind === "googleAccount").length;
  const title = `${count(accounts, "Google account")}. Links: ${counted(graph.links.map(({ state }) => state))}`;
  return [h("div", { class: "toolbar" }, h("h2", {}, title), search), unread(context), troubles, lanes.length > 0 && picture];
}

/** Every link that does not hold, whether or not a lane has it, and every identity finding that is no link's. */
function doubts(context: Context, { nodes, links }: Graph): Child {
  const spot = ({ file, line, column }: Location): string => `${file}:${line}:${column}`;
  const drawn = new Set(links.flatMap(({ fault }) => (fault ? spot(fault) : [])));
  const ofLinks = (state: GraphLink["state"]): HTMLElement[] =>
    links.filter((link) => link.state === state).map((link) =>
      cited(context, placeOf(link), h("span", { class: `badge ${state}` }, STATES[state]), " ",
        h("b", {}, `${nodes[link.from]?.label} → ${nodes[link.to]?.label}`), link.reason && [": ", prose(link.reason)]));
  const others = context.report.findings
    .filter(({ family, severity, location }) => family === "identity" && severity !== "note" && !drawn.has(spot(location)))
    .map(({ severity, location, message }) => cited(context, location, h("span", { class: `badge ${severity}` }, severity), " ", prose(message)));
  const list = (items: HTMLElement[]): Child => items.length > 0 && paged(h("ul", { class: "places doubts" }), items, (item) => h("li", {}, item));
  const [faults, unconfirmed] = [list([...ofLinks("broken"), ...others]), ofLinks("unconfirmed")];
  const folded = unconfirmed.length > 0 && h("details", { class: "doubts" }, h("summary", {}, `Why ${count(unconfirmed.length, "link")} could not be confirmed`), list(unconfirmed));
  return (faults || folded) && [faults, folded];
}

function lane(context: Context, holder: Vertex): HTMLElement {
  // One that is only named has a place in each lane: that of the `link` which names it there.
  const box = (vertex: Vertex, link?: Edge): HTMLElement => {
    const [, name = vertex.label, rest] = /^(.+?)(@.*| in \S+)$/.exec(vertex.label) ?? [];
    const isStopped = vertex.kind === "workload" && link?.state === "broken";
    return button({ class: `node ${isStopped ? "broken" : vertex.kind}` }, () => context.jump(link && (isStopped || vertex.isOnlyNamed) ? placeOf(link) : vertex.location),
      h("small", {}, KINDS[vertex.kind], vertex.cluster && ` · ${vertex.cluster}`),
      h("b", {}, breakable(name)),
      rest && h("small", {}, breakable(rest)),
      isStopped && h("small", {}, STATES.broken));
  };
  const arrow = (edge: Edge): HTMLElement => {
    const text = edge.state === "holds" ? edge.label.replace(/^roles\/(iam\.)?/, "") : STATES[edge.state];
    const title = `${edge.from.label} ${edge.label} ${edge.to.label}${edge.state === "holds" ? "" : ` (${edge.state}: ${edge.reason ?? ""})`}`;
    return button({ class: `edge ${edge.state}`, title }, () => context.jump(placeOf(edge)), h("span", {}, breakable(text)));
  };
  const user = (edge: Edge): HTMLElement =>
    edge.from.kind === "workload"
      ? h("li", { class: "direct" }, box(edge.from), arrow(edge))
      : h("li", {}, h("ul", { class: "workloads" }, workloads(edge.from).map((run) => h("li", {}, box(run.from, run)))), box(edge.from, edge), arrow(edge));
  const role = (edge: Edge): HTMLElement =>
    h("li", {}, button({ class: `node role ${edge.state}` }, () => context.jump(placeOf(edge)),
      edge.state !== "holds" && h("small", {}, STATES[edge.state]), h("b", {}, breakable(edge.label.replace(/^roles\//, ""))), h("small", {}, `on ${edge.to.label}`)));
  return h("li", { class: isBroken(holder) ? "lane broken" : "lane" },
    h("ul", { class: "users" }, holder.inward.map(user)),
    box(holder),
    h("ul", { class: "roles" }, grants(holder).map(role)),
  );
}
