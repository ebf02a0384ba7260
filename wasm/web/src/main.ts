import { App } from "./app";
import { Checker } from "./checker/client";
import { dialog } from "./dialogs";
import { byId, h, onClick, reasonOf } from "./dom";
import { EXAMPLES, filesOf, FIRST, type Example } from "./examples";
import { setUpFileCommands } from "./files";
import { setUpSplitter, setUpTheme } from "./layout";
import { offer, onOptionsChanged } from "./options";
import { Session } from "./session";

async function loadChecker(): Promise<Checker> {
  try {
    const checker = await Checker.load();
    offer("kccVersion", (await checker.call("releases")).toReversed());
    return checker;
  } catch (cause) {
    throw new Error(`The checker could not be loaded: ${reasonOf(cause)}. Reload the page to try again.`, { cause });
  }
}

const checker = loadChecker();
const app = new App(checker);
const session = new Session(app.workspace, checker);

async function openExample(example: Example): Promise<void> {
  if (await session.openExample({ files: filesOf(example) })) app.view(example.tab, example.question);
}

const examples = byId("examples", HTMLSelectElement);
examples.append(h("option", { value: "" }, "Examples"), ...Object.entries(EXAMPLES).map(([value, { title }]) => h("option", { value }, title)));
examples.addEventListener("change", async () => {
  const example = EXAMPLES[examples.value];
  if (example) await openExample(example);
});
examples.addEventListener("blur", () => (examples.value = ""));

setUpTheme();
setUpSplitter();
setUpFileCommands(session, checker, () => app.editor.focus());
onOptionsChanged(() => app.refresh());
onClick("share", () => session.share());
addEventListener("hashchange", () => void session.openLink(location.hash));
// Whatever a command fails with is shown, rather than lost in the console.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  void dialog("That did not work", h("p", {}, reasonOf(event.reason)));
});
// The results panel reports a failure to load.
checker.catch(() => undefined);

const { hash } = location;
void openExample(FIRST).then(() => session.openLink(hash));
