export interface SourceFile {
  /** The name that findings give the file. */
  path: string;
  /** Bytes may be UTF-8, or UTF-16 with a byte order mark. */
  content: string | Uint8Array;
  /**
   * The folder that the file was found under, which `path` starts with; "." for the top.
   * Such a file need not be a manifest. Without `root`, every document must be an object.
   */
  root?: string;
  /** Read it only if another file names it, as the CLI does with a file that an ignore file leaves out. */
  onDemand?: boolean;
}

/** These win over a `.iamgate.yaml` among the files. Its other keys are taken here too. */
export interface Options {
  profile?: "default" | "strict" | "keyless" | "hardened";
  /** The installed Config Connector release, such as "1.126.0". */
  kccVersion?: string;
  argocdVersion?: string;
  /** The namespace of objects that state none. */
  namespace?: string;
  /** The project of resources whose object and Namespace name none. */
  project?: string;
  /** Report only on this cluster, and on what is not known to go to another. */
  cluster?: string;
  /** Says that the files are a git repository, with these remotes. An Application of another one deploys none of them. */
  remotes?: readonly string[];
  orderer?: Orderer;
  failOn?: Severity;
  /** The input is final and is all there is. */
  complete?: boolean;
  /** CRDs that add to the built-in schemas or override them. */
  crds?: readonly SourceFile[];
  /** An earlier revision of the files, under the same paths, for the `change` rules. */
  base?: readonly SourceFile[];
  /** Report only the findings that `base` does not have. */
  newOnly?: boolean;
  /** Also report what this Config Connector release would break or change. */
  upgradeTo?: string;
}

export interface SarifOptions extends Options {
  /** Include the notes. */
  notes?: boolean;
}

export interface FixOptions extends Options {
  /** Include the fixes that change access, or that a live object would refuse. */
  unsafe?: boolean;
}

export interface RenderOptions extends Options {
  /** The folder to render: a kustomization, or plain files. By default the top. */
  path?: string;
  /** `false` only checks. */
  order?: boolean;
  /** Give the manifests despite findings, provided that all of them can be read. */
  reportOnly?: boolean;
}

export type Orderer = "argocd" | "configsync" | "kpt" | "flux" | "kubectl";

export type Severity = "error" | "warning" | "note";

/** Lines and columns count from 1, columns in Unicode code points. The end is exclusive. */
export interface Location {
  file: string;
  /** "base", if the place is in the earlier revision. */
  revision?: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export interface Resource {
  /** `Kind/name`, as applied. */
  id: string;
  namespace?: string;
}

export interface Edit {
  location: Location;
  text: string;
}

export interface Finding {
  rule: string;
  family: string;
  severity: Severity;
  message: string;
  label: string | null;
  note: string | null;
  help: string | null;
  resource: Resource | null;
  location: Location;
  related: { message: string; resource: Resource | null; location: Location }[];
  fix: { safe: boolean; caveat?: string; edits: Edit[] } | null;
  /** The clusters that have the fault, as far as they are known. */
  clusters: string[];
  /** The root kustomizations whose builds have the fault. */
  overlays: string[];
  /** Each unit and instance that has the fault. */
  affects: { unit: string | null; deployer: string | null; cluster?: string; resource: Resource | null; message: string }[];
  /** The same in a later run, though lines move. */
  fingerprint: string;
  /** The release that brings the fault, if it is found only for `upgradeTo`. */
  upgrade?: string;
}

export interface FileReason {
  file: string;
  reason: string;
}

export interface Summary {
  resources: number;
  errors: number;
  warnings: number;
  notes: number;
  suppressed: number;
  baselined: number;
  /** With `newOnly`, the findings that the base has too. */
  inBase?: number;
  /** With `upgradeTo`, the releases whose schemas accept every object. */
  acceptedBy?: string[];
  kccVersion: string;
  installedVersion: string | null;
  /** The names of all the clusters, also when only one was checked. */
  clusters: string[];
  /** The ServiceAccounts that ask for a Google account, by whether the input lets them act as it. */
  identities: { holds: number; broken: number; unconfirmed: number };
  /** What bears on Google Cloud and was not checked, though its finding may be suppressed. */
  unchecked: FileReason[];
  /** How many units and modules those are. */
  uncheckedUnits: number;
  /** Units and modules that could not be checked, and have nothing of Google Cloud's. */
  unrelated: number;
  withoutSchema: number;
  passedOver: number;
  notices: string[];
}

export interface Report {
  version: 1;
  findings: Finding[];
  summary: Summary;
}

/** What is applied together. */
export interface Unit {
  kind: "files" | "stream" | "kustomization" | "chart" | "kpt" | "terraform" | "plan";
  path: string;
  cluster: string | null;
  resources: number;
}

export interface Inspection {
  report: Report;
  /** The last line of `iamgate check --notes`. */
  headline: string;
  units: Unit[];
  /** What bears on Google Cloud and could not be read. */
  gaps: FileReason[];
  passedOver: FileReason[];
  /** Paths and texts to take snippets from, for those files of the findings that may hold a secret. */
  masked: [string, string][];
}

export interface Fixed {
  /** `content` is a string if the file was given as one, and otherwise in the file's own encoding. */
  changes: { path: string; content: string | Uint8Array; diff: string }[];
  /** How many fixes were applied. */
  applied: number;
  /** What is found once the changes are made. */
  report: Report;
}

/** Something that could not be put in order. */
export interface Unmet {
  message: string;
  location: Location;
}

export interface Rendered {
  /** Both are null if the bundle is refused. There is no partial result. */
  yaml: string | null;
  objects: Record<string, unknown>[] | null;
  /** The objects come from iamgate's own evaluation of a kustomization. */
  evaluated: boolean;
  /** The files of the folder that are hidden, excluded or not manifests. */
  leftOut: string[];
  unmet: Unmet[];
  report: Report;
}

export interface GraphNode {
  kind: "workload" | "kubernetesAccount" | "key" | "googleAccount" | "principal" | "resource";
  label: string;
  /** For a principal, the member that IAM knows it as, if the input shows that. */
  principal?: string;
  /** For a Kubernetes object, its cluster. */
  cluster?: string;
  /** Where it is declared, or first named. */
  location: Location;
  /** It is known only from the grants that name it. */
  isOnlyNamed?: boolean;
}

export type LinkState = "holds" | "unconfirmed" | "broken";

/** One of the things that must hold for a pod to get a token and use it. */
export interface Step {
  gate: string;
  state: LinkState;
  reason: string;
  location: Location | null;
  remedy: string | null;
  /** For one that is unconfirmed: the words of a command that would show it. */
  command?: string[];
}

export interface GraphLink {
  /** Positions in `nodes`. */
  from: number;
  to: number;
  /** "runs as", "acts as", "reads", "is a key of", or a role. */
  label: string;
  state: LinkState;
  /** Why it does not hold. */
  reason?: string;
  location: Location;
  /** The place of the finding that speaks against it. */
  fault?: Location;
  /** For "runs as": what lies between the pods and the metadata server. */
  gates?: Step[];
}

export interface Graph {
  nodes: GraphNode[];
  links: GraphLink[];
  clusters: string[];
  /** What could not be read, and so may be missing. */
  gaps: FileReason[];
}

export interface Chain {
  subject: string;
  cluster: string | null;
  unit: string;
  steps: Step[];
}

export interface Explanation {
  version: 1;
  /** One for each workload that is meant, in each cluster. */
  chains: Chain[];
  gaps: FileReason[];
}

export interface Names {
  resources: string[];
  principals: string[];
  /** Each workload, and each ServiceAccount that none runs as. */
  workloads: string[];
}

export interface Question {
  /** Such as "secretmanager.versions.access". */
  permission: string;
  /** Such as "projects/acme/secrets/db", "gs://logs" or an account's email. */
  on: string;
  /** As `Date.toISOString` gives it. Without it, conditions on the time stay undecided. */
  now?: string;
}

export interface AccessHop {
  text: string;
  location: Location | null;
}

export interface AccessPath {
  principal: string;
  certain: boolean;
  certainty: "certain" | "bySelfGrant" | "conditional" | "likely";
  path: AccessHop[];
  /** For a path through more than 16 principals: the position of the entry whose path is the rest of it. */
  continuesAt: number | null;
}

export interface Answer {
  version: 1;
  caveat: string;
  who: string | null;
  permission: string;
  on: string;
  principals: AccessPath[];
  nearestMiss: AccessHop | null;
  smallestRole: string | null;
  notices: string[];
  gaps: FileReason[];
}

export interface Staged {
  resource: Resource;
  location: Location;
  needs: { resource: Resource; why: string }[];
  /** Why nothing is made to wait for it. */
  unsettled: string | null;
}

export interface UnitOrder {
  unit: string;
  /** What tells it from other units with the same path. */
  deployer?: string;
  cluster?: string;
  orderer: Orderer;
  stages: { name: string; objects: Staged[] }[];
  unmet: Unmet[];
}

export interface Rule {
  name: string;
  family: string;
  severity: Severity;
  needs: "object" | "bundle" | "base";
  summary: string;
  /** The rule's page, in Markdown. */
  doc: string;
}

export interface Field {
  path: string;
  type: string;
  required: boolean;
  immutable: boolean;
  enforcedBy: string | null;
  /** Which changes are refused, if not all are. */
  only?: string;
  values: string[];
  pattern: string | null;
  default: unknown;
  reference: { kind: string | null; external: string[] } | null;
}

export interface Description {
  kind: string;
  apiVersions: string[];
  release: string;
  inReleaseInUse: boolean;
  releases: string;
  controller: string;
  iam: { conditions: boolean; auditConfigs: boolean; external: string[] } | null;
  field: Field | null;
  fields: Field[];
}
