// Asks before a link gives away a secret.

import type { Checker } from "./checker/client";
import { dialog } from "./dialogs";
import { h } from "./dom";
import type { OpenFile } from "./workspace";

/** What is secret although the checker has nothing to mask in it. */
const SENSITIVE = /kind["']?\s*:\s*["']?(Secret|IAMServiceAccountKey)\b|secretGenerator|PRIVATE KEY|private_?key["']?\s*[:=]/i;

export async function mayShare(files: readonly OpenFile[], checker: Checker): Promise<boolean> {
  const masked = new Set(await checker.call("filesWithSecrets", files.map(({ path, text }) => ({ path, content: text }))));
  // A generator makes a Secret of whole files, whatever they hold.
  const generators = files.flatMap(({ text }) => /^["']?secretGenerator\b.*(?:\n(?:[ #-].*)?)*/im.exec(text) ?? []);
  const generatedFrom = new Set(generators.flatMap((text) => text.split(/[\s/=,"'[\]{}]+/)));
  const sensitive = files.filter(({ path, text }) => masked.has(path) || SENSITIVE.test(text) || generatedFrom.has(path.replace(/.*\//, "")));
  const warning = [
    h("p", {}, "Anyone who gets the link can read every file in it. These hold a Secret, a key or a password:"),
    h("ul", {}, sensitive.map(({ path }) => h("li", {}, h("code", {}, path)))),
  ];
  return sensitive.length === 0 || dialog("This link may give away a secret", warning, "Share anyway");
}
