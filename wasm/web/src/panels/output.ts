// What `iamgate render` would print.

import { copy, download } from "../dialogs";
import { button, count, empty, h, prose, reasonOf, type Child } from "../dom";
import { commandLine } from "../options";
import { command, type Context } from "./context";

let chosen: string | undefined;
let reportOnly = false;

export async function output(context: Context): Promise<Child> {
  const { checker, files } = context;
  const paths = [...new Set((await checker.call("order", files, context.options)).map(({ unit }) => unit))];
  const path = paths.find((path) => path === chosen) ?? paths[0];
  if (path === undefined) return empty("These files have no Kubernetes objects.");

  const picker = h("select", { "aria-label": "What to render", "data-key": "unit" }, paths.map((other) => h("option", { selected: other === path ? "" : undefined }, other)));
  const despite = h("input", { type: "checkbox", checked: reportOnly ? "" : undefined, "data-key": "despite" });
  const controls = h("div", { class: "toolbar" }, paths.length > 1 && picker, h("label", { class: "check" }, despite, "Render despite findings"));
  controls.addEventListener("change", () => {
    [chosen, reportOnly] = [picker.value, despite.checked];
    context.refresh();
  });

  const options = { ...context.options, ...(reportOnly && { reportOnly }) };
  const line = command(commandLine("render", path === "." ? context.target : path, options));
  try {
    const { yaml, objects, unmet, evaluated } = await checker.call("render", files, { ...options, path });
    if (yaml === null) {
      return [controls, empty("Nothing is rendered while there are errors, or files that cannot be read. A deployer would prune what is left out."), line];
    }
    controls.append(
      h("p", {}, count(objects?.length ?? 0, "object")),
      button({}, () => copy(yaml, "the manifests"), "Copy"),
      button({}, () => download("rendered.yaml", yaml), "Download YAML"),
    );
    return [
      controls,
      evaluated && h("p", { class: "consequence" }, "A preview from iamgate's own overlay evaluation. The command below uses the real kustomize."),
      unmet.map(({ message }) => h("p", { class: "consequence" }, prose(message))),
      h("pre", { class: "rendered" }, highlighted(yaml)),
      line,
    ];
  } catch (error) {
    return [controls, empty(prose(reasonOf(error))), line];
  }
}

function highlighted(yaml: string): Child {
  const ordering = /^( *(?:argocd\.argoproj\.io\/sync-wave|config\.kubernetes\.io\/depends-on):.*)$/m;
  return yaml.split(ordering).map((part, at) => (at % 2 ? h("mark", {}, part) : part));
}
