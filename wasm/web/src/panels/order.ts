// The apply order, as a column for each stage.

import type { Staged, UnitOrder } from "iamgate";

import { button, count, empty, h, paged, prose, type Child } from "../dom";
import type { Context } from "./context";

const METHODS = {
  argocd: "Argo CD sync waves",
  configsync: "Config Sync rounds",
  kpt: "kpt rounds",
  flux: "document order for Flux",
  kubectl: "document order for kubectl",
};

export async function order(context: Context): Promise<Child> {
  const units = await context.checker.call("order", context.files, context.options);
  if (units.length === 0) return empty("These files have no Kubernetes objects.");
  return paged(h("ul", { class: "units" }), units, (unit) => h("li", {}, columns(context, unit)));
}

function columns(context: Context, { unit, orderer, stages, unmet }: UnitOrder): Child {
  const title = `${count(stages.length, "stage")}, as ${METHODS[orderer]}`;
  return [
    h("div", { class: "toolbar" }, h("h2", {}, unit !== "." && [h("code", {}, unit), ": "], title)),
    unmet.map(({ message, location }) => button({ class: "place" }, () => context.jump(location), prose(message))),
    h("ol", { class: "stages" }, stages.map(({ name, objects }) =>
      h("li", {}, h("h3", {}, name, h("small", {}, ` · ${objects.length}`)), paged(h("ul", {}), objects, (object) => card(context, object))))),
  ];
}

function card(context: Context, { resource, location, needs, unsettled }: Staged): HTMLElement {
  const [kind, ...name] = resource.id.split("/");
  const reasons = needs.filter((need) => !need.resource.id.startsWith("Namespace/"));
  const isFaulty = context.report.findings.some(({ family, resource: other }) =>
    family === "order" && other?.id === resource.id && other.namespace === resource.namespace);
  return h("li", {}, button({ class: isFaulty ? "node broken" : "node" }, () => context.jump(location),
    h("small", {}, kind),
    h("b", {}, name.join("/")),
    reasons.slice(0, 3).map((need) => h("small", { class: "need", title: need.why }, `needs ${need.resource.id.replace("/", " ")}`)),
    reasons.length > 3 && h("small", { class: "need" }, `and ${reasons.length - 3} more`),
    isFaulty && h("small", { class: "need" }, "✕ has an ordering fault"),
    unsettled && h("small", { class: "need" }, `Nothing waits for it: ${unsettled}`),
  ));
}
