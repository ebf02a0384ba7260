//! Hands results to JavaScript.

use iamgate_core::Analysis;
use js_sys::{JSON, Reflect};
use serde::Serialize;
use wasm_bindgen::prelude::*;

pub fn parse(json: &str) -> Result<JsValue, JsError> {
    JSON::parse(json).map_err(|_| JsError::new("the result is too large"))
}

pub fn to_js(value: &impl Serialize) -> Result<JsValue, JsError> {
    parse(&serde_json::to_string(value)?)
}

pub fn with(object: JsValue, name: &str, value: &JsValue) -> JsValue {
    // It cannot fail on a plain object.
    _ = Reflect::set(&object, &name.into(), value);
    object
}

pub fn with_report(result: &serde_json::Value, analysis: &Analysis) -> Result<JsValue, JsError> {
    Ok(with(to_js(result)?, "report", &parse(&iamgate_report::json(analysis))?))
}
