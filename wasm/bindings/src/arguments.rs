//! Reads what JavaScript passes in.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use iamgate_core::{Base, Baseline, Crds, Request, Settings, SettingsChange, Source};
use iamgate_syntax::path;
use js_sys::{Array, JSON, Reflect, Uint8Array};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::host::Folder;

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

/// Files as they were passed in.
#[derive(Default)]
pub struct Files {
    pub sources: Vec<Source>,
    pub folder: Folder,
    /// The settings file that applies.
    settings: Option<Source>,
}

impl Files {
    /// As in the CLI, a file of a folder is checked only if its name is wanted.
    pub fn read(list: &JsValue, name: &str) -> Result<Self, JsError> {
        let list: &Array =
            list.dyn_ref().ok_or_else(|| JsError::new(&format!("`{name}` must be an array")))?;
        let (mut files, mut arguments) = (Self::default(), BTreeSet::new());
        for (index, file) in list.iter().enumerate() {
            let field = |field: &str| format!("{name}[{index}].{field}");
            let path = text(&property(&file, "path"), &field("path"))?;
            let bytes = content(&property(&file, "content"), &field("content"))?;
            let root = Some(property(&file, "root")).filter(|root| !root.is_null_or_undefined());
            let root = root.map(|root| text(&root, &field("root"))).transpose()?;
            let is_unwanted = root.is_some() && !Source::is_wanted(path::name(&path));
            if is_unwanted || property(&file, "onDemand").is_truthy() {
                files.folder.add(&path, Some(bytes));
                continue;
            }
            arguments.insert(path::normalise(root.as_deref().unwrap_or(path::parent(&path))));
            files.sources.push(match root {
                Some(root) => Source::found(root, path, bytes),
                None => Source::file(path, bytes),
            });
        }
        files.settings = settings_file(&files.sources, &arguments)?.cloned();
        Ok(files)
    }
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
    pub fn request(mut self, files: &mut Files) -> Result<Request, JsError> {
        let mut request = stored_request(files)?;
        files.folder.remotes = self.take("remotes")?;
        if self.fields.remove("crds").is_some() {
            request.crds =
                Crds::read(Files::read(&property(self.given, "crds"), "crds")?.sources).map_err(refuse)?;
        }
        let has_base = self.fields.remove("base").is_some();
        request.cluster = self.take("cluster")?;
        request.new_only = self.take("newOnly")? == Some(true);
        request.upgrade_to = self.take("upgradeTo")?;
        request.list_releases = request.upgrade_to.is_some();
        request.override_with(Settings::from_json(self.fields.into()).map_err(refuse)?);
        if has_base {
            let mut earlier = Files::read(&property(self.given, "base"), "base")?;
            earlier.folder.remotes.clone_from(&files.folder.remotes);
            let mut change = SettingsChange::default();
            change.after.settings.clone_from(&files.settings);
            change.before.settings = earlier.settings.or_else(|| files.settings.clone());
            request.base =
                Some(Base::load_with("base", earlier.sources, &request, change, &earlier.folder).into());
        }
        Ok(request)
    }
}

/// What is to be checked, how, and what else may be read.
pub fn input(files: &JsValue, options: Options<'_>) -> Result<(Vec<Source>, Request, Folder), JsError> {
    let mut files = Files::read(files, "files")?;
    let request = options.request(&mut files)?;
    Ok((files.sources, request, files.folder))
}

pub fn refuse(problem: impl std::fmt::Display) -> JsError {
    JsError::new(&format!("bad options: {problem}"))
}

/// The one settings file that is nearest above each of `folders`, as the CLI finds it from its arguments.
fn settings_file<'f>(files: &'f [Source], folders: &BTreeSet<String>) -> Result<Option<&'f Source>, JsError> {
    let all = Vec::from_iter(files.iter().filter(|it| Settings::FILE_NAMES.contains(&path::name(it.path()))));
    let nearest = |folder: &String| {
        let is_above =
            |file: &&&Source| path::below(path::parent(file.path()), &path::join(folder, "_")).is_some();
        all.iter().filter(is_above).min_by_key(|file| (Reverse(path::parent(file.path()).len()), file.path()))
    };
    let mut found = folders.iter().filter_map(nearest);
    let Some(first) = found.next() else { return Ok(None) };
    match found.find(|other| other.path() != first.path()) {
        Some(other) => Err(JsError::new(&format!(
            "both {} and {} apply; check their files apart",
            first.path(),
            other.path()
        ))),
        None => Ok(Some(first)),
    }
}

/// What the settings file says, with the CRDs and the baseline that it names.
fn stored_request(Files { sources: files, settings, .. }: &Files) -> Result<Request, JsError> {
    let Some(file) = settings else { return Ok(Request::default()) };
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
