// Opens examples, links and folders in the place of what is on the page, and keeps the address true.

import type { Checker } from "./checker/client";
import { copy, dialog } from "./dialogs";
import { h } from "./dom";
import { onOptionsChanged, readOptions, writeOptions } from "./options";
import { mayShare } from "./secrets";
import { decode, encode } from "./share";
import type { Opening, Workspace } from "./workspace";

export class Session {
  /** Whether the address is a link to just what is on the page. */
  private isInAddress = false;
  /** The workspace's revision when an example was last opened. */
  private exampleRevision: number | undefined;

  constructor(readonly workspace: Workspace, private readonly checker: Promise<Checker>) {
    // A link must not outlive what it holds: that may be a Secret which has just been removed.
    workspace.addEventListener("change", () => this.setAddress(""));
    onOptionsChanged(() => this.setAddress(""));
    addEventListener("beforeunload", (event) => {
      if (this.hasUnsavedWork) event.preventDefault();
    });
  }

  get isOnExample(): boolean {
    return this.exampleRevision === this.workspace.revision;
  }

  private get hasUnsavedWork(): boolean {
    return this.workspace.hasWork && !this.isInAddress;
  }

  /** Resolves to false if the user would rather keep what is there. */
  async open(change: string, opening: Opening, isSaved = true): Promise<boolean> {
    const warning = h("p", {}, "They are not saved anywhere. Undo brings them back for as long as this page is open.");
    if (this.hasUnsavedWork && !(await dialog("Discard your changes?", warning, "Discard"))) return false;
    writeOptions({ ...readOptions(), cluster: undefined });
    this.workspace.replace(change, opening, isSaved);
    return true;
  }

  async openExample(opening: Opening): Promise<boolean> {
    if (!(await this.open("opening the example", opening))) return false;
    writeOptions({});
    this.exampleRevision = this.workspace.revision;
    return true;
  }

  async openLink(fragment: string): Promise<void> {
    if (!/^#v(\d|$)/.test(fragment)) return;
    // The address is no longer a link to what is on the page, whether or not this one opens.
    const wasInAddress = this.isInAddress;
    this.setAddress("");
    const link = await decode(fragment);
    this.isInAddress = wasInAddress;
    const isOpen = await this.open("opening the link", link, false);
    if (isOpen) writeOptions(link.options);
    this.setAddress(isOpen ? fragment : "");
  }

  async share(): Promise<void> {
    const { all: files, folder, revision } = this.workspace;
    if (!(await mayShare(files, await this.checker))) return;
    const fragment = await encode({ files, folder, options: { ...readOptions() } });
    if (revision === this.workspace.revision) this.setAddress(fragment);
    await copy(new URL(fragment, location.href).href, "the link");
  }

  private setAddress(fragment: string): void {
    this.isInAddress = fragment !== "";
    if (location.hash !== fragment) history.replaceState(null, "", location.pathname + location.search + fragment);
  }
}
