import type { Edit, Finding, Location } from "iamgate";

import type { Checker } from "./checker/client";
import { notify } from "./dialogs";
import { byId, h, prose, reasonOf, refill, type Child } from "./dom";
import { Editor } from "./editor";
import { drawTree } from "./files";
import { setUpTabs } from "./layout";
import { readOptions } from "./options";
import type { Context, Panel } from "./panels/context";
import { findings, tally } from "./panels/findings";
import { identity } from "./panels/identity";
import { order } from "./panels/order";
import { output } from "./panels/output";
import { Workspace } from "./workspace";

const PANELS: Record<string, Panel> = { findings, identity, order, output };
const PAUSE_MS = 60;

/** Keeps the editor, the tree and the results in step with the files. */
export class App {
  readonly workspace = new Workspace(() => {
    this.editor.sync();
    this.refresh();
  });
  readonly editor: Editor;
  private readonly panel = byId("panel", HTMLElement);
  private readonly tab = setUpTabs(() => {
    this.panel.scrollTop = 0;
    this.refresh();
  });
  private findings: readonly Finding[] = [];
  /** The release of the last check, which may have come from the files. */
  private release: string | undefined;
  private isStale = false;
  private isRunning = false;

  constructor(private readonly checker: Promise<Checker>) {
    this.editor = new Editor(byId("editor", HTMLElement), this.workspace, {
      describe: async (query) => (await checker).call("describe", query, { kccVersion: this.release }).catch(() => undefined),
      kinds: async () => (await checker).call("kinds", { kccVersion: this.release }),
    });
  }

  /** Checks again soon. Changes made meanwhile are taken together. */
  refresh(): void {
    this.isStale = true;
    this.panel.ariaBusy = "true";
    if (!this.isRunning) void this.run();
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    while (this.isStale) {
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      this.isStale = false;
      this.drawTree();
      try {
        await this.check();
      } catch (error) {
        this.show([], "Not checked", h("p", { class: "empty failure", role: "alert" }, prose(reasonOf(error))));
      }
    }
    this.isRunning = false;
    this.panel.ariaBusy = "false";
  }

  private async check(): Promise<void> {
    const { workspace } = this;
    const checker = await this.checker;
    const [files, options, { revision, target }] = [workspace.sources(), readOptions(), workspace];
    const { report, masked } = await checker.call("inspect", files, options);
    const lines = new Map<string, string[]>();
    const context: Context = {
      checker, files, target, options, report,
      lines: (path) => {
        if (!lines.has(path)) lines.set(path, (masked.get(path) ?? workspace.text(path) ?? "").split(/\r\n?|\n/));
        return lines.get(path) ?? [];
      },
      jump: (location) => this.jump(location),
      apply: (edits) => (revision === workspace.revision ? this.apply(edits) : notify("The files have changed. Preview the fix again.")),
      refresh: () => this.refresh(),
    };
    const content = await PANELS[this.tab()]?.(context);
    if (this.isStale) return;
    this.release = report.summary.kccVersion;
    this.show(report.findings, `${tally(report.summary)} · Config Connector ${this.release}`, content);
  }

  private show(found: readonly Finding[], status: string, content: Child): void {
    this.findings = found;
    this.editor.underline(found);
    this.drawTree();
    byId("status", HTMLElement).textContent = status;
    refill(this.panel, content);
  }

  private drawTree(): void {
    drawTree(this.workspace, this.findings, (path) => this.open(path));
  }

  private open(path: string): boolean {
    if (this.workspace.text(path) === undefined) return false;
    this.workspace.active = path;
    this.editor.sync();
    this.drawTree();
    byId("tree", HTMLElement).querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    return true;
  }

  private jump(location: Location): void {
    if (this.open(location.file)) this.editor.select(location);
  }

  private apply(edits: readonly Edit[]): void {
    for (const [path, inFile] of Map.groupBy(edits, ({ location }) => location.file)) {
      if (this.open(path)) this.editor.apply(inFile);
    }
  }
}
