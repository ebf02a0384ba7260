// Compiled, not run: the generated declarations must fit the way that the module is used.
import { check, describe, rules, type Finding } from "../dist/iamgate.js";

const findings: Finding[] = check([{ path: "a.yaml", content: "" }], { orderer: "kpt" }).findings;
export const lines: number[] = findings.map((finding) => finding.location.line);
export const required: boolean | undefined = describe("IAMPolicyMember.spec.role").field?.required;
export const names: string[] = rules().map((rule) => rule.name);

// @ts-expect-error: there is no such deployer
check([], { orderer: "helm" });
