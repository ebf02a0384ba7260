// Compiled, not run: the generated declarations must fit the way that the module is used.
import { check, describe, fix, graph, render, rules, type Finding } from "iamgate";

const findings: Finding[] = check([{ path: "a.yaml", content: "" }], { orderer: "kpt" }).findings;
export const lines: number[] = findings.map((finding) => finding.location.line);
export const required: boolean | undefined = describe("IAMPolicyMember.spec.role").field?.required;
export const names: string[] = rules().map((rule) => rule.name);

export const applied: number = fix([], { unsafe: true }).applied;
export const yaml: string | null = render([], { path: "prod", reportOnly: true }).yaml;
export const broken: boolean = graph([]).links.some((link) => link.state === "broken");

// @ts-expect-error: there is no such deployer
check([], { orderer: "helm" });
