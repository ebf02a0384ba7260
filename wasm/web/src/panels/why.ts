// The chain from a workload's pods to their token.

import type { Chain, Step } from "iamgate";

import { empty, h, prose, type Child } from "../dom";
import { commandLine, shellLine } from "../options";
import type { Context } from "./context";
import { cited, command, counted, STATES, unread } from "./parts";

let chosen: string | undefined;

export async function why(context: Context): Promise<Child> {
  const { checker, files, options } = context;
  const { workloads } = await checker.call("names", files, options);
  const workload = workloads.find((name) => name === chosen) ?? workloads[0];
  if (workload === undefined) return [unread(context), empty("No workloads or ServiceAccounts were found.")];

  const picker = h("select", { "data-key": "workload" }, workloads.map((value) => h("option", { value, selected: value === workload ? "" : undefined }, value)));
  picker.addEventListener("change", () => {
    chosen = picker.value;
    context.refresh();
  });
  const { chains } = await checker.call("why", files, workload, options);
  return [
    h("div", { class: "toolbar" }, h("label", {}, "Workload", picker)),
    unread(context),
    chains.map((chain) => drawn(context, chain, chains.length > 1)),
    h("h3", {}, "The same in a terminal"),
    command(commandLine(["why", workload], context.target, options)),
  ];
}

function drawn(context: Context, { subject, cluster, unit, steps }: Chain, hasCopies: boolean): Child {
  const step = ({ gate, state, reason, location, remedy, command: words }: Step): HTMLElement =>
    h("li", { class: state },
      cited(context, location, h("span", { class: "badge" }, STATES[state]), " ", h("b", {}, gate), ": ", prose(reason)),
      remedy && h("p", { class: "help" }, "To mend it: ", prose(remedy)),
      words && command(shellLine(words)));
  const title = [subject, cluster && `, in the cluster ${cluster}`, hasCopies && unit !== "." && ` (${unit})`];
  return [
    h("div", { class: "toolbar" }, h("h2", {}, title), h("p", {}, `Steps: ${counted(steps.map(({ state }) => state))}`)),
    h("ol", { class: "trail" }, steps.map(step)),
  ];
}
