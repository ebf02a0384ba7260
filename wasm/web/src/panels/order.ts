// The apply order, as a column for each stage.

import type { Finding, Resource, Staged, UnitOrder } from "iamgate";

import { button, count, empty, h, paged, prose, type Child } from "../dom";
import type { Context } from "./context";
import { cited, unread } from "./parts";

const METHODS = {
  argocd: "Argo CD sync waves",
  configsync: "Config Sync rounds",
  kpt: "kpt rounds",
  flux: "document order for Flux",
  kubectl: "document order for kubectl",
};

export async function order(context: Context): Promise<Child> {
  const units = await context.checker.call("order", context.files, context.options);
  if (units.length === 0) return [unread(context), empty("No Kubernetes objects were found.")];
  const faults = context.report.findings.filter(({ family }) => family === "order");
  const byObject = Map.groupBy(faults.flatMap((finding) => finding.affects.map((share) => ({ finding, ...share }))), ({ resource }) => nameOf(resource));
  // Other overlays, and other folders, have objects of the same name.
  const faultOf = (unit: UnitOrder, { resource, location }: Staged): Finding | undefined =>
    byObject.get(nameOf(resource))?.find((share) =>
      share.unit === null
        ? [share.finding, ...share.finding.related].some((place) => place.location.file === location.file) && share.cluster === unit.cluster
        : share.unit === unit.unit && share.deployer === (unit.deployer ?? null) && share.cluster === unit.cluster)?.finding;
  return [unread(context), paged(h("ul", { class: "units" }), units, (unit) => h("li", {}, columns(context, unit, (object) => faultOf(unit, object))))];
}

function nameOf(resource: Resource | null): string {
  return `${resource?.namespace} ${resource?.id}`;
}

function columns(context: Context, { unit, deployer, cluster, orderer, stages, unmet }: UnitOrder, faultOf: (object: Staged) => Finding | undefined): Child {
  const title = `${count(stages.length, "stage")}, as ${METHODS[orderer]}`;
  const origin = [deployer, cluster && `cluster ${cluster}`].filter(Boolean).join(", ");
  return [
    h("div", { class: "toolbar" }, h("h2", {}, unit !== "." && [h("code", {}, unit), ": "], title, origin && ` (${origin})`)),
    unmet.map(({ message, location }) => cited(context, location, prose(message))),
    h("ol", { class: "stages" }, stages.map(({ name, objects }) =>
      h("li", {}, h("h3", {}, name, h("small", {}, ` · ${objects.length}`)), paged(h("ul", {}), objects, (object) => card(context, object, faultOf(object)))))),
  ];
}

function card(context: Context, { resource, location, needs, unsettled }: Staged, fault: Finding | undefined): HTMLElement {
  const [kind, ...name] = resource.id.split("/");
  const reasons = needs.filter((need) => !need.resource.id.startsWith("Namespace/"));
  return h("li", {}, button({ class: fault ? "node broken" : "node" }, () => context.jump(fault?.location ?? location),
    h("small", {}, kind),
    h("b", {}, name.join("/")),
    reasons.slice(0, 3).map((need) => h("small", { class: "need", title: need.why }, `needs ${need.resource.id.replace("/", " ")}`)),
    reasons.length > 3 && h("small", { class: "need" }, `and ${reasons.length - 3} more`),
    fault && h("small", { class: "need" }, "✕ ", prose(fault.message)),
    unsettled && h("small", { class: "need" }, `Nothing waits for it: ${unsettled}`),
  ));
}
