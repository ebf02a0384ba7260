//! The reader against the real kubectl and kustomize.

use iamgate_syntax::{Dialect, FileId, SourceFile};
use serde_json::Value;

use crate::support::{Folder, run};

const VALUES: &[&str] = &[
    " [on, No, y, ~, 010, 0x10, 1_0, 2.50, 1e2, -0b11, 08, 1:20, 1.2.3, 1e, _1, 2031-02-03]",
    " 2031-2-3t4:05:06.70+01:00",
    "\n  list: [\n  'é',\n\t\"b\"\n]\n  after: c",
    "\n  text: 'one\ntwo\n\n three'#note\n  block: >-#note\n    it's [\n    folded",
    "\n  base: &base {a: 1, b: [2]}\n  copy:\n    <<: *base\n    a: 3",
    "\n  - a\n    'b\n  - k: {\n    \"x\": [1,\n  2]\n  }",
    " |+\n  kept\n\n",
    " a # b\n# c",
    " {a, b: , c: d,}",
    " \"\\x41\\u00e9\\\n  b\"",
    "\n\ta: b",
    " [a, b",
    " *nowhere",
    " a: b",
    " @a",
];

fn ours(text: &str, dialect: Dialect) -> Option<Value> {
    let document =
        iamgate_syntax::read(FileId(0), &SourceFile::decode("a.yaml", text.into()), dialect).remove(0);
    Some(document.root.filter(|_| document.problems.is_empty())?.to_json()["value"].clone())
}

#[test]
#[ignore = "needs kubectl and kustomize: run `cargo xtask test`"]
fn values_are_read_alike() {
    for value in VALUES {
        let text =
            format!("apiVersion: acme.example/v1\nkind: Widget\nmetadata: {{name: a}}\nvalue:{value}\n");
        let folder = Folder::with([
            ("a.yaml", &*text),
            ("kustomization.yaml", "resources: [a.yaml]"),
            ("kubeconfig", ""),
        ]);
        let kubectl = |text: &str| {
            let args = ["--kubeconfig", "kubeconfig", "label", "--local", "-f", "-", "-o", "json", "a=b"];
            let read = run(&mut folder.command("kubectl", &args), text);
            (read.status == 0).then(|| read.json()["value"].clone())
        };
        assert_eq!(ours(&text, Dialect::Kubectl), kubectl(&text), "kubectl on {value:?}");
        let built = run(&mut folder.command("kustomize", &["build"]), "");
        assert_eq!(
            ours(&text, Dialect::Kustomize),
            (built.status == 0).then(|| kubectl(&built.stdout)).flatten(),
            "kustomize on {value:?}"
        );
    }
}
