import type { Edit, Finding, Location } from "iamgate";

import type { Checker } from "./checker/client";
import { notify } from "./dialogs";
import { byId, h, prose, reasonOf, refill, type Child } from "./dom";
import { Editor } from "./editor";
import { Tabs } from "./layout";
import { misnamed } from "./names";
import { offer, readOptions } from "./options";
import { PANELS, type Tab } from "./panels";
import { pose, type Question } from "./panels/access";
import type { Context } from "./panels/context";
import { tally } from "./panels/findings";
import { drawTree } from "./tree";
import { Workspace } from "./workspace";

const PAUSE_MS = 60;

/** Keeps the editor, the tree and the results in step with the files. */
export class App {
  readonly workspace = new Workspace();
  readonly editor: Editor;
  private readonly panel = byId("panel", HTMLElement);
  private readonly tabs = new Tabs<Tab>("findings", () => {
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
      roles: async () => (await checker).call("roles"),
      permissions: async () => (await checker).call("permissions"),
    });
    this.workspace.addEventListener("change", () => {
      this.editor.sync();
      this.refresh();
    });
  }

  /** With no `tab` the present one stays, unless it answers a question that was about other files. */
  view(tab?: Tab, question?: Question): void {
    const { chosen } = this.tabs;
    pose(question);
    this.tabs.choose(tab ?? (chosen === "access" || chosen === "why" ? "findings" : chosen));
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
    const { revision, target, all, folder } = workspace;
    const [files, options] = [workspace.sources(), { ...readOptions(), ...(folder?.remotes && { remotes: folder.remotes }) }];
    const inspection = await checker.call("inspect", files, options);
    const wanted = await checker.call("areWanted", all.map(({ path }) => path.replace(/.*\//, "")));
    const unread = new Set(all.filter((_, at) => target === "." && !wanted[at]).map(({ path }) => path));
    const { report } = inspection;
    const [masked, lines] = [new Map(inspection.masked), new Map<string, string[]>()];
    const context: Context = {
      ...inspection, checker, files, target, options, revision,
      misnamed: misnamed(all, unread),
      lines: (path) => {
        if (!lines.has(path)) lines.set(path, (masked.get(path) ?? workspace.text(path) ?? "").split(/\r\n?|\n/));
        return lines.get(path) ?? [];
      },
      jump: (location) => this.jump(location),
      apply: (edits) => (revision === workspace.revision ? this.apply(edits) : notify("The files have changed. Preview the fix again.")),
      rename: (from, to) => workspace.rename(from, to),
      refresh: () => this.refresh(),
    };
    const content = await PANELS[this.tabs.chosen](context);
    if (this.isStale) return;
    this.release = report.summary.kccVersion;
    offer("cluster", report.summary.clusters);
    this.show(report.findings, `${tally(context)} · Config Connector ${this.release}`, content);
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
