// The tree of files, and the buttons that depend on which there are.

import type { Finding } from "iamgate";

import { button, byId, count, h, refill, type Child } from "./dom";
import type { Workspace } from "./workspace";

export function drawTree(workspace: Workspace, findings: readonly Finding[], open: (path: string) => void): void {
  const faults = Map.groupBy(findings.filter(({ severity }) => severity !== "note"), ({ location }) => location.file);
  const file = (path: string, name: string): HTMLElement => {
    const found = faults.get(path);
    const severity = found?.some(({ severity }) => severity === "error") ? "error" : "warning";
    return button({ "data-key": path, title: path, "aria-current": String(path === workspace.active) }, () => open(path),
      h("span", {}, name), found && h("span", { class: `badge ${severity}`, role: "img", "aria-label": count(found.length, "fault") }, String(found.length)));
  };
  const level = (paths: string[], folder: string): Child => {
    const groups = Map.groupBy(paths, (path) => /^[^/]*\/?/.exec(path.slice(folder.length))?.[0] ?? "");
    return h("ul", {}, [...groups].map(([name, inside]) =>
      h("li", {}, name.endsWith("/") ? [h("span", { class: "folder" }, name), level(inside, folder + name)] : file(folder + name, name))));
  };
  refill(byId("tree", HTMLElement), level(workspace.all.map(({ path }) => path), ""));
  byId("file-name", HTMLElement).textContent = workspace.active;
  for (const [id, verb] of [["undo", "Undo"], ["redo", "Redo"]] as const) {
    const [control, change] = [byId(id, HTMLButtonElement), workspace.history[id]];
    control.ariaDisabled = String(change === undefined);
    control.title = control.ariaLabel = change === undefined ? `Nothing to ${id}` : `${verb} ${change}`;
  }
}
