//! Questions about identity and access.

use iamgate_core::Question;
use wasm_bindgen::prelude::*;

use crate::arguments::{self, Options, input, property, refuse};
use crate::results::{parse, to_js};

/// Who can act as what, and holds which roles.
#[wasm_bindgen(unchecked_return_type = "Graph")]
pub fn graph(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let (files, request, host) = input(files, Options::new(options)?)?;
    let graph = iamgate_core::access(files, &request, &host);
    request.ensure_cluster_exists(&graph.clusters).map_err(refuse)?;
    to_js(&graph)
}

/// Everyone who has a path to a permission on a resource. Throws if either name is not known.
#[wasm_bindgen(js_name = whoCan, unchecked_return_type = "Answer")]
pub fn who_can(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "Question")] question: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    ask(files, None, question, options)
}

/// The surest path of one principal, or its nearest miss. Throws if a name is not known.
#[wasm_bindgen(unchecked_return_type = "Answer")]
pub fn can(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "Question & { who: string }")] question: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    ask(files, Some(arguments::text(&property(question, "who"), "question.who")?), question, options)
}

fn ask(files: &JsValue, who: Option<String>, asked: &JsValue, options: &JsValue) -> Result<JsValue, JsError> {
    let (files, request, host) = input(files, Options::new(options)?)?;
    let field = |name| arguments::text(&property(asked, name), &format!("question.{name}"));
    let mut question = Question::who_can(field("permission")?, field("on")?);
    (question.who, question.now) = (who, property(asked, "now").as_string());
    let answer = iamgate_core::ask(files, &question, &request, &host).map_err(|why| JsError::new(&why))?;
    parse(&iamgate_report::answer_json(&answer))
}

/// The chain from a workload's pods to their token. Throws if nothing has that name.
#[wasm_bindgen(unchecked_return_type = "Explanation")]
pub fn why(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "string")] workload: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let (files, request, host) = input(files, Options::new(options)?)?;
    let explanation = iamgate_core::why(files, &arguments::text(workload, "workload")?, &request, &host);
    parse(&iamgate_report::why_json(&explanation.map_err(|why| JsError::new(&why))?))
}

/// What `whoCan`, `can` and `why` can be asked about.
#[wasm_bindgen(unchecked_return_type = "Names")]
pub fn names(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let (files, request, host) = input(files, Options::new(options)?)?;
    to_js(&iamgate_core::names(files, &request, &host))
}
