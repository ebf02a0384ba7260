use iamgate_catalog::Controller;

use crate::rules::prelude::*;
use iamgate_semantic::KEY;

pub(super) const RULE: Rule = Rule {
    name: "immutable-field-changed",
    family: Family::Change,
    severity: Severity::Error,
    needs: Needs::Base,
    doc: include_str!("immutable_field_changed.md"),
    check: Check::Change(check),
};

fn check<'a>(_: &Manifests<'a>, diff: &Diff<'a>, out: &mut Findings<'_>) {
    for update in &diff.updates {
        let help = match update.new.kind {
            KEY => "add a key under a new name, and remove this one once nothing reads its Secret",
            _ if update.new.controller() == Some(Controller::Iam) => {
                "undo the edit, and make the new grant in an object with a new name"
            }
            _ => "undo the edit; another value needs another resource, under a new name",
        };
        for breach in update.obstacles().iter().filter(|breach| !breach.is_annotation) {
            super::report_breach(out, update, breach).help(help);
        }
    }
}
