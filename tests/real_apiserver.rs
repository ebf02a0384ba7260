//! iamgate's verdicts against a real API server's.

use crate::support::cluster::Cluster;
use crate::support::{Folder, faults};

/// Uses every keyword and CEL shape that Config Connector's CRDs do.
const CRD: &str = r#"
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.acme.example}
spec:
  group: acme.example
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, properties: {ready: {type: boolean}}}
            spec:
              type: object
              required: [mode]
              properties:
                mode: {type: string, enum: [fast, safe], default: safe}
                small: {type: integer, format: int32}
                share: {type: number, minimum: 0, maximum: 1}
                at: {type: string, format: date-time}
                blob: {type: string, format: byte}
                code: {type: string, pattern: "^[a-z]+$", maxLength: 3}
                port: {x-kubernetes-int-or-string: true}
                maybe: {type: string, nullable: true}
                tags: {type: array, items: {type: string}}
                notes: {type: object, additionalProperties: {type: string}}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
                choice:
                  type: object
                  properties: {a: {type: string}, b: {type: string}}
                  oneOf: [{required: [a]}, {required: [b]}]
                odd:
                  type: object
                  properties: {a: {type: string}, b: {type: string}, c: {type: string}}
                  x-kubernetes-validations: [{rule: has(self.a) != has(self.b) != has(self.c)}]
"#;

const SPECS: &[&str] = &[
    "{}",
    "{mode: null}",
    "{mode: slow}",
    "{mode: on}",
    "{small: 1.0}",
    "{small: 1.5}",
    "{small: 2147483648}",
    "{small: '1'}",
    "{share: 1}",
    "{share: 1.5}",
    "{at: '2030-01-31T12:00:00.5+01:00'}",
    "{at: '2030-01-31'}",
    "{at: '2030-13-01T00:00:00Z'}",
    "{blob: aGk=}",
    "{blob: 'a b'}",
    "{code: abc}",
    "{code: abcd}",
    "{code: a1}",
    "{port: 80}",
    "{port: http}",
    "{port: true}",
    "{maybe: null}",
    "{tags: [a, null]}",
    "{tags: a}",
    "{notes: {a: null}}",
    "{notes: {a: 1}}",
    "{extra: {a: {b: 1}}}",
    "{other: 1}",
    "{choice: {}}",
    "{choice: {a: x}}",
    "{choice: {a: x, b: null}}",
    "{choice: {a: x, b: x}}",
    "{odd: {a: x, b: x}}",
    "{odd: {a: x, b: x, c: x}}",
    "{}, status: {ready: maybe}",
    "{}, status: {other: 1}",
];

const ACCOUNTS: &[&str] = &[
    "{name: a.b}",
    "{name: a..b}",
    "{name: a-}",
    "{name: Ab}",
    "{name: 12}",
    "{generateName: a-}",
    "{}",
    "{name: a, label: {}}",
    "{name: a, labels: {a: ''}}",
    "{name: a, labels: {a: b/c}}",
    "{name: a, labels: {A.b/c: d}}",
    "{name: a, labels: {a: 1}}",
    "{name: a, annotations: {A.b/c: d e}}",
    "{name: a, annotations: {a/b/c: d}}",
    "{name: a, annotations: {a: no}}",
    "{name: a, annotations: {a: null}}",
    "{name: a}, spec: {}",
    "{name: a}, automountServiceAccountToken: 'no'",
    "{name: a}, imagePullSecrets: [{name: a}]",
    "{name: a}, imagePullSecrets: [a]",
];

#[test]
#[ignore = "needs kube-apiserver, etcd and kubectl: run `cargo xtask test`"]
fn verdicts_agree() {
    let cluster = Cluster::start();
    cluster.install(CRD);
    let widgets = SPECS.iter().map(|spec| {
        format!("apiVersion: acme.example/v1, kind: Widget, metadata: {{name: a}}, spec: {spec}")
    });
    let accounts =
        ACCOUNTS.iter().map(|rest| format!("apiVersion: v1, kind: ServiceAccount, metadata: {rest}"));
    let mut disagreements = Vec::new();
    for object in widgets.chain(accounts).map(|fields| format!("# object\n{{{fields}}}")) {
        let theirs =
            cluster.kubectl(&["create", "--dry-run=server", "--validate=strict", "-f", "-"], &object);
        let ours = faults(
            &Folder::with([("crd.yaml", CRD), ("a.yaml", &object)]).check(&["--crds", "crd.yaml", "a.yaml"]),
        );
        if ours.is_empty() != (theirs.status == 0) {
            disagreements.push(format!("{object}\n  iamgate: {ours:?}\n  server: {}", theirs.stderr));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
