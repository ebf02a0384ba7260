//! Which files to read, and which not to show.

use iamgate_core::Source;
use js_sys::Array;
use wasm_bindgen::prelude::*;

use crate::arguments::{self, Files, Options, input, property};

/// A file's text with `*` for each byte of a secret, or undefined if it has none.
#[wasm_bindgen(js_name = maskSecrets)]
pub fn mask_secrets(
    #[wasm_bindgen(unchecked_param_type = "SourceFile")] file: &JsValue,
) -> Result<Option<String>, JsError> {
    let path = arguments::text(&property(file, "path"), "file.path")?;
    Ok(iamgate_core::mask_secrets(&path, arguments::content(&property(file, "content"), "file.content")?))
}

/// Whether the CLI reads a file of this name when it walks a folder.
#[wasm_bindgen(js_name = isWanted)]
pub fn is_wanted(#[wasm_bindgen(unchecked_param_type = "string")] name: &JsValue) -> Result<bool, JsError> {
    Ok(Source::is_wanted(&arguments::text(name, "name")?))
}

/// The paths of the files that hold a secret. Each must be given without a `root`.
#[wasm_bindgen(js_name = filesWithSecrets)]
pub fn files_with_secrets(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
) -> Result<Vec<String>, JsError> {
    let files = Files::read(files, "files")?;
    Ok(iamgate_core::files_with_secrets(&files.sources).into_iter().map(String::from).collect())
}

/// Those of the `others` in the same folder that checking `files` would read. Ask again once they are added.
#[wasm_bindgen]
pub fn needed(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "readonly string[]")] others: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<Vec<String>, JsError> {
    let (files, request, mut host) = input(files, Options::new(options)?)?;
    for path in Array::from(others) {
        host.add(&arguments::text(&path, "others[]")?, None);
    }
    iamgate_core::check_with(files, &request, &host);
    Ok(host.missed())
}
