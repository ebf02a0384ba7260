// The file tree, and the commands that add, rename and remove files.

import type { Finding } from "iamgate";

import type { Checker } from "./checker/client";
import { ask, dialog, download, notify } from "./dialogs";
import { button, byId, count, h, onClick, refill, type Child } from "./dom";
import { dropped, picked, read, type Picked } from "./folders";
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
}

export async function mayDiscard(workspace: Workspace): Promise<boolean> {
  return !workspace.edited || dialog("Discard your changes?", h("p", {}, "The files on this page are not saved anywhere."), "Discard");
}

export function setUpFileCommands(workspace: Workspace, checker: Promise<Checker>, focusEditor: () => void): void {
  const askPath = async (title: string, suggestion: string): Promise<string | undefined> => {
    const path = (await ask(title, "Path", suggestion))?.split("/").filter((part) => !/^\.{0,2}$/.test(part)).join("/");
    if (path && workspace.text(path) !== undefined) throw new Error(`There already is a file ${path}.`);
    return path;
  };
  onClick("new-file", async () => {
    const path = await askPath("New file", `file-${workspace.all.length + 1}.yaml`);
    if (path) workspace.add([{ path, text: "" }]);
    focusEditor();
  });
  onClick("rename", async () => {
    const path = await askPath("Rename", workspace.active);
    if (path) workspace.rename(workspace.active, path);
  });
  onClick("remove", async () => {
    if (await dialog(`Remove ${workspace.active}?`, h("p", {}, "It goes from this page only."), "Remove")) workspace.remove(workspace.active);
  });
  onClick("clear", async () => {
    if (await mayDiscard(workspace)) workspace.replace([]);
    focusEditor();
  });
  onClick("save", () => download(workspace.active.replace(/.*\//, ""), workspace.text(workspace.active) ?? ""));

  // A folder takes the place of what is open, and so do files, until the user has any of their own.
  let hasOwnFiles = false;
  const take = async (all: Picked[]): Promise<void> => {
    const files = await read(all, await checker);
    if (files.length === 0) throw new Error(`Nothing to check among ${count(all.length, "file")}.`);
    const adds = (hasOwnFiles || workspace.edited) && all.every(({ path }) => !path.includes("/"));
    if (adds && files.every(({ path }) => !workspace.text(path))) workspace.add(files);
    else if (await mayDiscard(workspace)) workspace[adds ? "add" : "replace"](files);
    else return;
    hasOwnFiles = true;
    notify(`Opened ${files.length} of ${count(all.length, "file")}`);
  };
  byId("examples", HTMLElement).addEventListener("change", () => (hasOwnFiles = false));
  for (const kind of ["folder", "files"]) {
    const input = byId(`${kind}-input`, HTMLInputElement);
    onClick(`open-${kind}`, () => input.click());
    input.addEventListener("change", () => void take(picked(input.files ?? [])).finally(() => (input.value = "")));
  }
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") void dropped(event.dataTransfer).then(take);
    });
  }
}
