// What `iamgate render` would print.

import type { Rendered } from "iamgate";

import { copy, download } from "../dialogs";
import { button, count, empty, h, paged, prose, reasonOf, type Child } from "../dom";
import { commandLine } from "../options";
import type { Context } from "./context";
import { cited, command, renamings } from "./parts";

let chosen: string | undefined;
/** The input and the unit for which the user asked to render despite findings. */
let excused: string | undefined;

export async function output(context: Context): Promise<Child> {
  const { checker, files, revision } = context;
  const paths = renderable(context);
  const path = paths.find((path) => path === chosen) ?? paths[0];
  if (path === undefined) return [renamings(context), empty("These files have no Kubernetes objects.")];

  const subject = `${revision} ${path}`;
  const reportOnly = excused === subject;
  const picker = h("select", { "data-key": "unit" }, paths.map((value) => h("option", { value, selected: value === path ? "" : undefined }, value === "." ? "Everything" : value)));
  const despite = h("input", { type: "checkbox", checked: reportOnly ? "" : undefined, "data-key": "despite" });
  const controls = h("div", { class: "toolbar" }, h("label", {}, "What to render", picker), h("label", { class: "check" }, despite, "Render despite findings"));
  controls.addEventListener("change", () => {
    [chosen, excused] = [picker.value, despite.checked && picker.value === path ? subject : undefined];
    context.refresh();
  });

  const options = { ...context.options, ...(reportOnly && { reportOnly }) };
  const line = command(commandLine(["render"], path === "." ? context.target : path, options));
  try {
    const rendered = await checker.call("render", files, { ...options, path });
    const { yaml, objects, unmet, evaluated, leftOut } = rendered;
    if (yaml === null) return [controls, renamings(context), refusal(context, rendered, reportOnly), line];
    controls.append(
      h("p", {}, count(objects?.length ?? 0, "object")),
      button({}, () => copy(yaml, "the manifests"), "Copy"),
      button({}, () => download("rendered.yaml", yaml), "Download YAML"),
    );
    const elsewhere = paths.filter((other) => path !== "." && other !== path && !other.startsWith(`${path}/`));
    return [
      controls,
      renamings(context),
      evaluated && h("p", { class: "consequence" }, "A preview from iamgate's own overlay evaluation. The command below uses the real kustomize."),
      leftOut.length > 0 && h("p", { class: "caution" }, `Left out, as hidden, excluded or not manifests: ${[...new Set(leftOut)].join(", ")}`),
      elsewhere.length > 0 && h("p", { class: "consequence" }, `This is what ${path} gives. There ${elsewhere.length > 1 ? "are" : "is"} ${elsewhere.length} more to choose from.`),
      unmet.map(({ message, location }) => cited(context, location, prose(message))),
      h("pre", { class: "rendered" }, highlighted(yaml)),
      line,
    ];
  } catch (error) {
    return [controls, renamings(context), empty(prose(reasonOf(error))), line];
  }
}

/** The folders that `render` takes: those that are deployed first, then the bases and the folders of plain files. */
function renderable({ files, units, report }: Context): string[] {
  const folderOf = (path: string): string => path.replace(/\/?[^/]*$/, "") || ".";
  const paths = files.filter(({ onDemand }) => !onDemand).map(({ path }) => path);
  const defined = new Set(paths.filter((path) => /(^|\/)(kustomization\.ya?ml|Kustomization|Chart\.yaml)$/.test(path)).map(folderOf));
  const holds = (outer: string, inner: string): boolean => outer === "." || inner === outer || inner.startsWith(`${outer}/`);
  const isPlain = (folder: string): boolean => [...defined].every((other) => !holds(folder, other) && !holds(other, folder));
  const manifests = files.filter(({ onDemand, content }) => !onDemand && (typeof content !== "string" || content.includes("apiVersion")));
  const plain = manifests.map(({ path }) => path).filter((path) => /\.(ya?ml|json)$/i.test(path) && !/(^|\/)\./.test(path)).map(folderOf);
  const deployed = units.filter(({ kind }) => kind !== "terraform" && kind !== "plan").map(({ path }) => path);
  if (deployed.length + defined.size === 0 && report.findings.every(({ family }) => family !== "syntax")) return [];
  return [...new Set([...deployed.filter((path) => defined.has(path)), ...[".", ...plain].filter(isPlain), ...defined])];
}

function refusal(context: Context, { report }: Rendered, reportOnly: boolean): Child {
  const unreadable = report.findings.filter(({ family, severity }) => family === "coverage" || (family === "syntax" && severity === "error"));
  const gravest = ["error", "warning", "note"].map((level) => report.findings.filter(({ severity }) => severity === level)).find(({ length }) => length > 0);
  const causes = reportOnly && unreadable.length > 0 ? unreadable : [...new Set([...unreadable, ...(gravest ?? [])])];
  const why = reportOnly || unreadable.length > 0 ? "part of the input cannot be read, and a deployer would prune what is left out" : "of these findings";
  return h("div", { class: "caution" },
    h("p", {}, `Nothing is rendered, because ${why}:`),
    paged(h("ul", { class: "places" }), causes, ({ location, message }) => h("li", {}, cited(context, location, prose(message)))));
}

function highlighted(yaml: string): Child {
  const ordering = /^( *(?:argocd\.argoproj\.io\/sync-wave|config\.kubernetes\.io\/depends-on):.*)$/m;
  return yaml.split(ordering).map((part, at) => (at % 2 ? h("mark", {}, part) : part));
}
