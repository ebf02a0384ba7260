import { App } from "./app";
import { Checker } from "./checker/client";
import { dialog } from "./dialogs";
import { byId, h, onClick, reasonOf } from "./dom";
import { example, EXAMPLES } from "./examples";
import { mayDiscard, setUpFileCommands } from "./files";
import { setUpSplitter, setUpTheme } from "./layout";
import { offerReleases, onOptionsChanged, readOptions, writeOptions } from "./options";
import { share, shared } from "./share";

async function loadChecker(): Promise<Checker> {
  try {
    const checker = await Checker.load();
    offerReleases(await checker.call("releases"));
    return checker;
  } catch (cause) {
    throw new Error(`The checker could not be loaded: ${reasonOf(cause)}. Reload the page to try again.`, { cause });
  }
}

const checker = loadChecker();
const app = new App(checker);
const { workspace } = app;
const examples = byId("examples", HTMLSelectElement);

async function openLink(): Promise<void> {
  const link = await shared();
  if (!link || !(await mayDiscard(workspace))) return;
  workspace.replace(link.files);
  // The release can be chosen only once the picker is filled.
  await checker;
  writeOptions(link.options);
  app.refresh();
}

examples.append(h("option", { value: "" }, "Examples"), ...[...EXAMPLES].map(([value, title]) => h("option", { value }, title)));
examples.addEventListener("change", async () => {
  const name = examples.value;
  if (!name || !(await mayDiscard(workspace))) return;
  history.replaceState(null, "", location.pathname + location.search);
  writeOptions({});
  workspace.replace(example(name));
});
examples.addEventListener("blur", () => (examples.value = ""));

setUpTheme();
setUpSplitter();
setUpFileCommands(workspace, checker, () => app.editor.focus());
onOptionsChanged(() => app.refresh());
onClick("share", async () => {
  await share(workspace.all, readOptions(), await checker);
});
addEventListener("hashchange", () => void openLink());
addEventListener("beforeunload", (event) => {
  if (workspace.edited) event.preventDefault();
});
// Whatever a command fails with is shown, rather than lost in the console.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  void dialog("That did not work", h("p", {}, reasonOf(event.reason)));
});

workspace.replace(example("pod-403"));
// The results panel reports a failure to load.
checker.catch(() => undefined);
void openLink();
