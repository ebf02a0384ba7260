//! iamgate's results in each output format. Every function returns text; none prints.

mod catalog;
mod json;
mod sanitise;
mod text;

pub use catalog::{description, rule_list, rule_page};
pub use json::{json, rules_json};
pub use sanitise::printable;
pub use text::{TextOptions, text};
