//! What the checker knows without any files.

use wasm_bindgen::prelude::*;

use crate::arguments::{self, Files, Options};
use crate::results::{parse, to_js};

/// What the catalog knows about `Kind` or `Kind.path.to.field`. Throws if no release has it.
#[wasm_bindgen(unchecked_return_type = "Description")]
pub fn describe(
    #[wasm_bindgen(unchecked_param_type = "string")] query: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let (query, request) =
        (arguments::text(query, "query")?, Options::new(options)?.request(&mut Files::default())?);
    to_js(&iamgate_core::describe(&query, &request).map_err(|why| JsError::new(&why))?)
}

/// The kinds of the release in use.
#[wasm_bindgen(unchecked_return_type = "string[]")]
pub fn kinds(
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    to_js(&iamgate_core::kinds(&Options::new(options)?.request(&mut Files::default())?))
}

/// The Config Connector releases in the catalog, oldest first.
#[wasm_bindgen]
pub fn releases() -> Vec<String> {
    iamgate_core::releases().iter().map(ToString::to_string).collect()
}

/// Every rule, with its page.
#[wasm_bindgen(unchecked_return_type = "Rule[]")]
pub fn rules() -> Result<JsValue, JsError> {
    parse(&iamgate_report::rules_json())
}

/// Every predefined role.
#[wasm_bindgen]
pub fn roles() -> Vec<String> {
    iamgate_core::roles()
}

/// Every permission that a predefined role has.
#[wasm_bindgen]
pub fn permissions() -> Vec<String> {
    iamgate_core::permissions()
}
