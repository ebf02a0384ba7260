import type { SourceFile } from "iamgate";

export interface OpenFile {
  path: string;
  text: string;
  /** The bytes as they were, if they are not valid text. The first edit drops them. */
  bytes?: Uint8Array;
}

const BLANK = "manifests.yaml";

/** The files on the page. They live in memory only. */
export class Workspace {
  private files = new Map<string, OpenFile>();
  active = BLANK;
  /** Whether there is typed work to lose. */
  edited = false;
  /** Grows with each change, so that a result can be seen to be stale. */
  revision = 0;

  constructor(private readonly changed: () => void) {}

  get all(): OpenFile[] {
    return [...this.files.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  text(path: string): string | undefined {
    return this.files.get(path)?.text;
  }

  replace(files: readonly OpenFile[]): void {
    this.files.clear();
    this.edited = false;
    this.add(files);
  }

  add(files: readonly OpenFile[]): void {
    if (files.length > 0 && this.text(BLANK) === "") this.files.delete(BLANK);
    // The editor knows only one kind of line end.
    for (const file of files) this.files.set(file.path, { ...file, text: file.text.replace(/\r\n?/g, "\n") });
    this.settle((files.find((file) => !file.path.startsWith(".")) ?? files[0])?.path);
  }

  write(path: string, text: string): void {
    this.files.set(path, { path, text });
    this.edited = true;
    // Terraform is known by its file's name, which pasted text lacks.
    const isTerraform = path === BLANK && /^(resource|module|terraform|data|variable|provider)\b.*\{/m.test(text);
    if (isTerraform && !this.files.has("main.tf")) queueMicrotask(() => this.rename(path, "main.tf"));
    this.settle(this.active);
  }

  rename(from: string, to: string): void {
    const file = this.files.get(from);
    if (!file) return;
    this.files.delete(from);
    this.files.set(to, { ...file, path: to });
    this.settle(to);
  }

  remove(path: string): void {
    this.files.delete(path);
    this.settle(this.all[0]?.path);
  }

  /** A lone file is checked as if it were named, so that anything in it that is no object is reported. */
  get target(): string {
    return this.files.size === 1 ? this.active : ".";
  }

  sources(): SourceFile[] {
    const root = this.target === "." ? "." : undefined;
    return this.all.map(({ path, text, bytes }) => ({ path, content: bytes ?? text, root }));
  }

  private settle(active = BLANK): void {
    if (!this.files.has(active)) this.files.set(active, { path: active, text: "" });
    this.active = active;
    this.revision += 1;
    this.changed();
  }
}
