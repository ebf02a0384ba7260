//! The resources that take IAM, as far as access to them depends on how they are made.

use iamgate_catalog::resources::{self, ResourceType};

use crate::Place;
use crate::eval::Evaluator;
use crate::value::Val;

#[derive(Debug)]
pub struct Asset {
    pub place: Place,
    pub ty: &'static ResourceType,
    /// The parts of its name, outermost first.
    pub parts: Vec<Val>,
    /// Its parent, and what it says about access.
    pub facts: Val,
}

pub(crate) fn all(evaluator: &mut Evaluator<'_>) -> Vec<Asset> {
    (0..evaluator.instances.len()).filter_map(|id| asset(evaluator, id)).collect()
}

fn asset(evaluator: &mut Evaluator<'_>, id: usize) -> Option<Asset> {
    let block = evaluator.instances[id].block;
    let ty = (block.kind == "resource")
        .then(|| resources::granted_by(&format!("{}_iam_member", block.label(0))))??;
    let is_stated = |name: &str| block.get(name).is_some() || block.blocks.iter().any(|it| it.name() == name);
    let facts: &[&str] = match ty.kind {
        "IAMServiceAccount" => return None,
        "Project" => &["folder_id", "org_id"],
        "Folder" => &["parent"],
        _ => &["uniform_bucket_level_access", "access"],
    };
    let (last, span) = (ty.parts().count() - 1, block.span);
    // A grant calls the resource's `name` after its type, as in `bucket` or `key_ring_id`.
    let argument = |(at, part): (usize, &'static str)| match ty.kind {
        "Project" => "project_id",
        _ if at < last || is_stated(part) => part,
        _ => ["repository_id", "name"].into_iter().find(|name| is_stated(name)).unwrap_or("name"),
    };
    let parts =
        ty.parts().enumerate().map(argument).map(|name| evaluator.attribute(id, name, span)).collect();
    let mut facts = Vec::from_iter(
        facts
            .iter()
            .filter(|name| is_stated(name))
            .filter_map(|&name| Some((name, evaluator.stated(id, name)?))),
    );
    facts.extend((!matches!(ty.kind, "Project" | "Folder")).then(|| ("project", evaluator.project(id))));
    Some(Asset {
        place: Place { address: evaluator.address(id), span },
        ty,
        parts,
        facts: Val::object(facts, span),
    })
}

/// Some arguments of the resource that a key's rotation, or an SQL user's engine, follows from.
pub(crate) fn tied_to(evaluator: &mut Evaluator<'_>, id: usize, arguments: &Val) -> Option<Val> {
    let (block, scope) = (evaluator.instances[id].block, evaluator.instances[id].scope);
    let (resource_type, wanted): (_, &[&str]) = match block.label(0) {
        "google_service_account_key" => {
            ("time_rotating", &["rotation_days", "rotation_months", "rotation_years"])
        }
        "google_sql_user" => ("google_sql_database_instance", &["database_version"]),
        _ => return None,
    };
    let (references, instance) = (block.references(), arguments.get("instance").map(Val::symbol));
    let other = (0..evaluator.instances.len()).find(|&other| {
        let candidate = &evaluator.instances[other];
        let is_named =
            candidate.scope == scope && references.iter().any(|it| it.address == candidate.block.address());
        candidate.block.label(0) == resource_type
            && instance
                .as_ref()
                .map_or(is_named, |name| evaluator.attribute(other, "name", block.span).symbol() == *name)
    })?;
    Some(Val::object(
        Vec::from_iter(wanted.iter().filter_map(|&name| Some((name, evaluator.stated(other, name)?)))),
        block.span,
    ))
}
