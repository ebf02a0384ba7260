// The commands that add, rename and remove files.

import type { Checker } from "./checker/client";
import { ask, choose, dialog, download, notify } from "./dialogs";
import { byId, count, h, onClick } from "./dom";
import { dropped, picked, read, type Picked } from "./folders";
import type { Session } from "./session";
import { withUnixLineEnds, type OpenFile, type Workspace } from "./workspace";

export function setUpFileCommands(session: Session, checker: Promise<Checker>, focusEditor: () => void): void {
  const { workspace } = session;
  onClick("new-file", async () => {
    const path = await askPath(workspace, "New file", freeName(workspace, "file.yaml"));
    if (path) workspace.add(`adding ${path}`, [{ path, text: "" }]);
    focusEditor();
  });
  onClick("rename", async () => {
    const path = await askPath(workspace, "Rename", workspace.active);
    if (path) workspace.rename(workspace.active, path);
  });
  onClick("remove", async () => {
    if (await dialog(`Remove ${workspace.active}?`, h("p", {}, "It goes from this page only, and Undo brings it back."), "Remove")) workspace.remove(workspace.active);
  });
  onClick("clear", async () => {
    await session.open("clearing the page", { files: [] });
    focusEditor();
  });
  onClick("save", () => {
    download(workspace.active.replace(/.*\//, ""), workspace.document.text);
    workspace.document.saved = workspace.document.text;
  });
  onClick("undo", () => workspace.undo());
  onClick("redo", () => workspace.redo());

  // A folder takes the place of what is open, and so do files while that is an untouched example.
  const take = async (all: Picked[]): Promise<void> => {
    const opening = await read(all, await checker);
    if (opening.files.length === 0) throw new Error(`Nothing to check among ${count(all.length, "file")}.`);
    const replaces = opening.folder !== undefined || session.isOnExample;
    const isOpen = replaces ? await session.open(`opening ${count(opening.files.length, "file")}`, opening) : await add(workspace, opening.files);
    if (isOpen) notify(`Opened ${opening.files.length} of ${count(all.length, "file")}`);
  };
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

/** Resolves to false if the user thinks better of it. */
async function add(workspace: Workspace, files: readonly OpenFile[]): Promise<boolean> {
  const clashes = files.filter(({ path, text }) => ![undefined, "", withUnixLineEnds(text)].includes(workspace.text(path)));
  const question = [h("p", {}, "The page already has other text under:"), h("ul", {}, clashes.map(({ path }) => h("li", {}, h("code", {}, path))))];
  const choice = clashes.length === 0 ? "Replace" : await choose(`Replace ${count(clashes.length, "file")}?`, question, ["Keep both", "Replace"]);
  if (choice === undefined) return false;
  const beside = (file: OpenFile): OpenFile => (clashes.includes(file) ? { ...file, path: freeName(workspace, file.path, files) } : file);
  workspace.add(`adding ${count(files.length, "file")}`, choice === "Replace" ? files : files.map(beside));
  return true;
}

/** `path` with a number that makes it differ from every open file, and from the `coming` ones. */
function freeName(workspace: Workspace, path: string, coming: readonly OpenFile[] = []): string {
  for (let number = 2; ; number++) {
    const name = path.replace(/(?<=[^/])(?=\.[^/]*$)|$/, `-${number}`);
    if (workspace.text(name) === undefined && coming.every((file) => file.path !== name)) return name;
  }
}

async function askPath(workspace: Workspace, title: string, suggestion: string): Promise<string | undefined> {
  const path = (await ask(title, "Path", suggestion))?.split("/").filter((part) => !/^\.{0,2}$/.test(part)).join("/");
  if (path === workspace.active && path === suggestion) return undefined;
  if (path && workspace.text(path) !== undefined) throw new Error(`There already is a file ${path}.`);
  return path;
}
