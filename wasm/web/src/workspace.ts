import type { SourceFile } from "iamgate";

export interface OpenFile {
  path: string;
  text: string;
  /** The bytes as they were, if they are not valid text. The first edit drops them. */
  bytes?: Uint8Array;
  /** An ignore file leaves it out, so it is read only because another file names it. */
  onDemand?: boolean;
}

/** What the page is opened on. */
export interface Opening {
  files: readonly OpenFile[];
  /** Present if the files are a folder. It has `remotes` if that is a git repository. */
  folder?: { remotes?: string[] };
}

/** A file's content. It stays the same object while it is edited or renamed. */
export interface Document extends Omit<OpenFile, "path"> {
  /** The text as it also is somewhere else: on disk, or among the examples. */
  saved: string;
}

/** Which files there are. Typing changes a document; every other change makes a new listing. */
interface Listing extends Pick<Opening, "folder"> {
  documents: ReadonlyMap<string, Document>;
  active: string;
  /** The change that made it, such as "removing a.yaml". */
  change: string;
}

const BLANK = "manifests.yaml";

const blank = (): Document => ({ text: "", saved: "" });
const hasWork = (document: Document): boolean => document.text !== document.saved && document.text !== "";

/** The files on the page, and their earlier listings. They live in memory only. */
export class Workspace extends EventTarget {
  private listing: Listing = { documents: new Map([[BLANK, blank()]]), active: BLANK, change: "" };
  private past: Listing[] = [];
  private future: Listing[] = [];
  /** Grows with each change, so that a result can be seen to be stale. */
  revision = 0;

  get active(): string {
    return this.listing.active;
  }

  set active(path: string) {
    this.listing.active = path;
  }

  get document(): Document {
    return this.listing.documents.get(this.active) ?? blank();
  }

  get folder(): Opening["folder"] {
    return this.listing.folder;
  }

  get all(): OpenFile[] {
    const files = [...this.listing.documents].map(([path, { text, bytes, onDemand }]) => ({ path, text, bytes, onDemand }));
    return files.sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  /** Whether any text is nowhere but on this page. */
  get hasWork(): boolean {
    return [...this.listing.documents.values()].some(hasWork);
  }

  /** The changes that `undo` and `redo` would take back and make again. */
  get history(): { undo?: string; redo?: string } {
    return { undo: this.past.length > 0 ? this.listing.change : undefined, redo: this.future.at(-1)?.change };
  }

  /** A lone file is checked as if it were named, so that anything in it that is no object is reported. */
  get target(): string {
    return this.listing.documents.size === 1 && !this.folder ? this.active : ".";
  }

  text(path: string): string | undefined {
    return this.listing.documents.get(path)?.text;
  }

  sources(): SourceFile[] {
    return sourcesOf(this.all, this.target === "." ? "." : undefined);
  }

  /** `isSaved` says that the files are also somewhere else. */
  replace(change: string, { files, folder }: Opening, isSaved = true): void {
    this.step({ change, folder, ...withFiles(new Map(), files, isSaved) });
  }

  add(change: string, files: readonly OpenFile[]): void {
    const documents = new Map(this.listing.documents);
    if (documents.size === 1 && this.text(BLANK) === "") documents.clear();
    this.step({ change, folder: this.folder, ...withFiles(documents, files, true) });
  }

  rename(from: string, to: string): void {
    const documents = new Map([...this.listing.documents].map(([path, document]) => [path === from ? to : path, document]));
    this.step({ change: `renaming ${from}`, folder: this.folder, documents, active: to });
  }

  remove(path: string): void {
    const documents = new Map([...this.listing.documents].filter(([other]) => other !== path));
    this.step({ change: `removing ${path}`, folder: this.folder, ...withFiles(documents, [], true) });
  }

  write(document: Document, text: string): void {
    Object.assign(document, { text, bytes: undefined });
    this.changed();
  }

  undo(): void {
    this.travel(this.past, this.future);
  }

  redo(): void {
    this.travel(this.future, this.past);
  }

  private travel(from: Listing[], to: Listing[]): void {
    const listing = from.pop();
    if (!listing) return;
    to.push(this.listing);
    this.listing = listing;
    this.changed();
  }

  private step(listing: Listing): void {
    // What was undone can no longer be redone. If it holds work of its own, undoing still leads to it.
    const kept = new Set(this.listing.documents.values());
    const stranded = this.future.filter(({ documents }) => [...documents.values()].some((it) => hasWork(it) && !kept.has(it)));
    if (this.revision > 0) this.past.push(...stranded, this.listing);
    [this.listing, this.future] = [listing, []];
    this.changed();
  }

  private changed(): void {
    this.revision += 1;
    this.dispatchEvent(new Event("change"));
  }
}

export function sourcesOf(files: readonly OpenFile[], root?: string): SourceFile[] {
  return files.map(({ path, text, bytes, onDemand }) => ({ path, content: bytes ?? text, root, onDemand }));
}

/** The editor knows only one kind of line end. */
export function withUnixLineEnds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

function withFiles(documents: Map<string, Document>, files: readonly OpenFile[], isSaved: boolean): Pick<Listing, "documents" | "active"> {
  for (const { path, ...file } of files) {
    const text = withUnixLineEnds(file.text);
    documents.set(path, { ...file, text, saved: isSaved ? text : "" });
  }
  if (documents.size === 0) documents.set(BLANK, blank());
  const paths = files.length > 0 ? files.map(({ path }) => path) : [...documents.keys()].sort();
  return { documents, active: paths.find((path) => !path.startsWith(".")) ?? paths[0] ?? BLANK };
}
