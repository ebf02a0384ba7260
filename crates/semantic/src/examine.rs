//! Builds a revision, and its difference from an earlier one, for as long as someone looks at them.

use iamgate_load::{Input, Unchecked};

use crate::assumptions::Assumptions;
use crate::change::Diff;
use crate::inventory::Inventory;
use crate::kinds::KindsByCluster;
use crate::object::Object;
use crate::revision::Revision;

/// The revision that a change starts from.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    pub input: &'a Input,
    /// What the host could not read of either revision.
    pub gaps: &'a [Unchecked],
}

/// Both revisions are judged by the same assumptions.
pub fn examine<T>(
    input: &Input,
    earlier: Option<Earlier<'_>>,
    assumed: Assumptions<'_>,
    look: impl for<'a> FnOnce(&Revision<'a>, Option<&Diff<'a>>) -> T,
) -> T {
    let inputs = [input].into_iter().chain(earlier.map(|earlier| earlier.input));
    let inputs: Vec<_> = inputs
        .map(|input| {
            (
                input,
                KindsByCluster::new(
                    input,
                    assumed.crds.catalog(),
                    assumed.kcc_version,
                    assumed.forced_version,
                ),
            )
        })
        .collect();
    let objects: Vec<_> = inputs.iter().map(|(input, kinds)| Object::all(input, kinds)).collect();
    let inventories: Vec<_> = (inputs.iter().zip(&objects))
        .map(|((input, kinds), objects)| Inventory::new(input, objects, kinds, assumed))
        .collect();
    let present = Revision::new(&inventories[0]);
    let diff = earlier.map(|earlier| Diff::new(Revision::new(&inventories[1]), &present, earlier.gaps));
    look(&present, diff.as_ref())
}
