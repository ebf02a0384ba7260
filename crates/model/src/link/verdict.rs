//! The verdict on one Workload Identity link.

use std::fmt;

use crate::member::Flaw;
use crate::places::ResourceId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkState {
    /// The input proves it.
    Holds,
    /// The input neither proves it nor shows a fault.
    Unconfirmed,
    /// The input shows that it fails, or very likely does.
    Broken,
}

/// Grants are given by their positions in [`Parts::grants`](crate::Parts::grants).
#[derive(Debug)]
pub struct Link {
    /// The resource of the Kubernetes account.
    pub account: ResourceId,
    pub state: LinkState,
    /// The grant that names both ends outright, though a namespace or a project may be left to the deployer.
    pub binding: Option<usize>,
    /// Why it does not hold.
    pub cause: Option<Cause>,
    /// For a link that holds by another environment's binding: its own environment's, which is on another account.
    pub bypassed: Option<usize>,
}

#[derive(Debug)]
pub enum Cause {
    /// The annotation is no Google service account's address, for this reason.
    InvalidAddress(Box<Flaw>),
    /// This grant was meant to be the binding.
    NearMiss(usize, Slip),
    /// This grant would be the binding, but admits another pool than that of the account's cluster.
    OtherPool(usize),
    /// This grant would be the binding, but no cluster in the input uses its pool.
    StrayPool(usize),
    /// This resource owns the account's bindings and leaves the pods out, so one that is made elsewhere is removed.
    ShutOut(ResourceId),
    /// There is no binding, while another cluster binds its own copy of the account with this grant.
    OnlyInOtherCluster(usize),
    /// There is no binding, and the address is one slip from that of the account that this resource makes.
    Misspelt(ResourceId),
    NoBinding,
    /// Some grant may be the binding.
    Doubt(Doubt),
}

/// How a grant fails to be the binding that it was meant to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slip {
    /// The member has another namespace.
    Namespace,
    /// The member has another name.
    Name,
    /// The member has the name first, and then the namespace.
    Swapped,
    /// The member is the Google account itself.
    Member,
    /// It is set on another account.
    Account,
    /// It is not set on an account.
    Target,
    Role,
}

/// What keeps the input from proving a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Address,
    Project,
    /// The grant is set on an object that the input lacks, or on something above the account.
    Target,
    Namespace,
    Member,
    Role,
    Condition,
    /// A Terraform variable decides whether the grant or the account exists.
    Existence,
    /// The grant lies beside another copy of the Kubernetes account.
    OtherCopy,
    /// The input has clusters in several pools, and the grants admit only some.
    SeveralPools,
    Pool,
}

/// The reason, with the setting that would decide it.
impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Address => "the annotation's value is not known",
            Self::Project => {
                "it is not known that the binding's account is in that project; `project` or `clusters` in the settings would decide it"
            }
            Self::Target => "it is not known that the binding is on that account",
            Self::Namespace => {
                "it is not known that the binding admits this namespace; `namespace` in the settings would decide it"
            }
            Self::Member => "the member of the binding is not known",
            Self::Role => "it is not known that the granted role lets pods get tokens",
            Self::Condition => "the binding has a condition",
            Self::Existence => "an unknown variable decides whether the binding or the ServiceAccount exists",
            Self::OtherCopy => {
                "the binding is for another copy of the ServiceAccount; `clusters` with their pools in the settings would decide it"
            }
            Self::SeveralPools => {
                "the input has several workload pools, and not all are admitted; `clusters` in the settings would decide it"
            }
            Self::Pool => "it is not known that the binding admits the pool of this cluster",
        })
    }
}
