//! Reads what JavaScript passes in.

use iamgate_core::{Base, Baseline, Crds, Request, Settings, SettingsChange, Source};
use iamgate_syntax::path;
use js_sys::{Array, JSON, Reflect, Uint8Array};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

pub fn property(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

pub fn text(value: &JsValue, name: &str) -> Result<String, JsError> {
    value.as_string().ok_or_else(|| JsError::new(&format!("`{name}` must be a string")))
}

pub fn content(value: &JsValue, name: &str) -> Result<Vec<u8>, JsError> {
    let bytes =
        value.as_string().map(String::into_bytes).or_else(|| Some(value.dyn_ref::<Uint8Array>()?.to_vec()));
    bytes.ok_or_else(|| JsError::new(&format!("`{name}` must be a string or a Uint8Array")))
}

pub fn sources(files: &JsValue, name: &str) -> Result<Vec<Source>, JsError> {
    let files: &Array = files.dyn_ref().ok_or_else(|| JsError::new(&format!("`{name}` must be an array")))?;
    let source = |(index, file): (usize, JsValue)| {
        let path = text(&property(&file, "path"), &format!("{name}[{index}].path"))?;
        let bytes = content(&property(&file, "content"), &format!("{name}[{index}].content"))?;
        Ok(match property(&file, "root") {
            root if root.is_null_or_undefined() => Source::file(path, bytes),
            root => Source::found(text(&root, &format!("{name}[{index}].root"))?, path, bytes),
        })
    };
    files.iter().enumerate().map(source).collect()
}

/// The options of a call. A function takes out its own, and the rest are settings.
pub struct Options<'a> {
    given: &'a JsValue,
    fields: serde_json::Map<String, serde_json::Value>,
}

impl<'a> Options<'a> {
    pub fn new(given: &'a JsValue) -> Result<Self, JsError> {
        if given.is_null_or_undefined() {
            return Ok(Self { given, fields: Default::default() });
        }
        let json = JSON::stringify(given).ok().and_then(|json| json.as_string()).unwrap_or_default();
        let fields = serde_json::from_str(&json).map_err(|_| refuse("they must be a plain object"))?;
        Ok(Self { given, fields })
    }

    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, JsError> {
        serde_json::from_value(self.fields.remove(name).unwrap_or_default())
            .map_err(|error| refuse(format!("`{name}`: {error}")))
    }

    /// They win over a settings file among `files`.
    pub fn request(mut self, files: &[Source]) -> Result<Request, JsError> {
        let mut request = stored_request(files)?;
        if self.fields.remove("crds").is_some() {
            request.crds = Crds::read(sources(&property(self.given, "crds"), "crds")?).map_err(refuse)?;
        }
        let has_base = self.fields.remove("base").is_some();
        request.cluster = self.take("cluster")?;
        request.new_only = self.take("newOnly")? == Some(true);
        request.upgrade_to = self.take("upgradeTo")?;
        request.list_releases = request.upgrade_to.is_some();
        request.override_with(Settings::from_json(self.fields.into()).map_err(refuse)?);
        if has_base {
            let earlier = sources(&property(self.given, "base"), "base")?;
            let mut change = SettingsChange::default();
            change.after.settings = settings_file(files).cloned();
            change.before.settings = settings_file(&earlier).or(settings_file(files)).cloned();
            request.base = Some(Base::load_with("base", earlier, &request, change, &()).into());
        }
        Ok(request)
    }
}

pub fn refuse(problem: impl std::fmt::Display) -> JsError {
    JsError::new(&format!("bad options: {problem}"))
}

/// The settings file among `files` that is nearest the top.
fn settings_file(files: &[Source]) -> Option<&Source> {
    let is_settings = |file: &&Source| Settings::FILE_NAMES.contains(&path::name(file.path()));
    files.iter().filter(is_settings).min_by_key(|file| file.path().len())
}

/// The settings file among `files`, with the CRDs and the baseline that it names.
fn stored_request(files: &[Source]) -> Result<Request, JsError> {
    let Some(file) = settings_file(files) else { return Ok(Request::default()) };
    let refuse = |message: String| JsError::new(&message);
    let mut settings = Settings::parse(file.path(), file.content().into()).map_err(refuse)?;
    settings.anchor("", path::parent(file.path()));
    let under = |named: &String| {
        let named = settings.resolve(named);
        files.iter().filter(move |file| path::below(&named, file.path()).is_some())
    };
    let mut request = Request::from(settings.clone());
    if let Some(file) = settings.baseline_path.iter().flat_map(under).next() {
        request.baseline = Baseline::parse(file.path(), file.content().into()).map_err(refuse)?;
    }
    if !settings.crd_paths.is_empty() {
        request.crds =
            Crds::read(settings.crd_paths.iter().flat_map(under).cloned().collect()).map_err(refuse)?;
    }
    Ok(request)
}
