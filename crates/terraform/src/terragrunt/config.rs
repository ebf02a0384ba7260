//! A configuration file of Terragrunt's, evaluated and merged with those that it includes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use iamgate_syntax::{FileId, Span, Str, path};

use super::functions::Functions;
use crate::ast::Block;
use crate::eval::{Evaluator, Given, Names, resolve};
use crate::module::{Library, Reading, Shared};
use crate::partial;
use crate::tree::Tree;
use crate::value::Val;

/// How many files one unit may read, and how deeply they may read each other.
const MOST_READS: usize = 2000;
const DEEPEST: usize = 8;

pub(crate) struct Config {
    /// Where findings go that are about the whole of it.
    pub span: Span,
    pub locals: Val,
    pub inputs: Val,
    pub source: Option<Val>,
    /// The settings of each `generate`, by its label.
    pub generated: BTreeMap<Str, Val>,
    /// The folder of each `dependency`, by its label.
    pub dependencies: BTreeMap<Str, Option<String>>,
    pub remote_state: Option<Val>,
    /// Later ones win.
    pub variable_files: Vec<String>,
}

/// Reads the configuration of one unit.
pub(crate) struct Reader<'r, 'f> {
    pub library: &'r mut Library<'f>,
    /// The unit's folder.
    pub unit: &'r str,
    /// The outputs of the dependencies that are known, by label.
    outputs: &'r BTreeMap<Str, Val>,
    /// Every file that was read.
    pub files: Vec<FileId>,
    pub included: Vec<String>,
    /// Something that was read depends on which unit reads it.
    pub is_personal: bool,
    depth: usize,
    reads: usize,
}

impl<'r, 'f> Reader<'r, 'f> {
    pub fn new(library: &'r mut Library<'f>, unit: &'r str, outputs: &'r BTreeMap<Str, Val>) -> Self {
        Self {
            library,
            unit,
            outputs,
            files: Vec::new(),
            included: Vec::new(),
            is_personal: false,
            depth: 0,
            reads: 0,
        }
    }

    pub fn read(&mut self, file: &str) -> Option<Config> {
        let (folder, content) = (path::parent(file), self.open(file)?);
        if self.depth >= DEEPEST || self.reads > MOST_READS {
            let why = format!("a unit may read {MOST_READS} configurations, {DEEPEST} deep");
            self.is_personal = true;
            self.library.limit(Span::new(*self.files.last()?, 0..0), why);
            return None;
        }
        self.depth += 1;
        let config = self.with_includes(&content, folder);
        self.depth -= 1;
        Some(config)
    }

    pub fn value_of(&mut self, file: &str) -> Option<Val> {
        if let Some(Reading { value, files, included }) = self.library.configs.get(file).cloned() {
            self.files.extend(files);
            self.included.extend(included);
            return Some(value);
        }
        let (was_personal, first) =
            (std::mem::take(&mut self.is_personal), (self.files.len(), self.included.len()));
        let value = self.read(file).map(|config| config.as_value());
        if let Some(value) = value.clone().filter(|_| !self.is_personal) {
            let files = BTreeSet::from_iter(&self.files[first.0..]).into_iter().copied().collect();
            let included = BTreeSet::from_iter(&self.included[first.1..]).into_iter().cloned().collect();
            self.library.configs.insert(file.into(), Reading { value, files, included });
        }
        self.is_personal |= was_personal;
        value
    }

    fn open(&mut self, file: &str) -> Option<Arc<Shared>> {
        self.reads += 1;
        self.files.push(self.library.files.open(file)?);
        self.library.shared(file).inspect(|it| self.is_personal |= it.uses_dependencies)
    }

    fn with_includes(&mut self, file: &Shared, folder: &str) -> Config {
        let content = &file.content;
        let (mut parents, mut folders, mut exposed) = (Vec::new(), Vec::new(), Vec::new());
        for include in content.nested("include") {
            let settings = self.evaluate(&Shared::default(), folder, &[], Names::new(), |it| {
                it.body(include, 0, &Names::new())
            });
            let file = settings.get("path").and_then(Val::text).map(|written| resolve(folder, &written));
            let Some((file, parent)) = file.and_then(|file| self.open(&file).map(|parent| (file, parent)))
            else {
                self.library.gap(include.span, "the file that this includes cannot be found or read".into());
                continue;
            };
            let place = (Str::from(include.label(0)), path::parent(&file).to_owned());
            let parent = self.own(&parent, folder, std::slice::from_ref(&place), Names::new());
            if settings.get("expose").and_then(Val::boolean) == Some(true) {
                exposed.push((place.0.clone(), parent.as_value()));
            }
            parents.push((settings.get("merge_strategy").and_then(Val::text).unwrap_or_default(), parent));
            folders.push(place);
            self.included.push(file);
        }
        let include = match &exposed[..] {
            [(label, only)] if label.is_empty() => only.clone(),
            _ => Val::map(exposed, content.span),
        };
        let own = self.own(file, folder, &folders, vec![("include".into(), include)]);
        let merged = parents.into_iter().rev().filter(|(strategy, _)| strategy != "no_merge");
        merged.fold(own, |child, (strategy, parent)| child.over(parent, strategy == "deep"))
    }

    /// What `work` gives among the locals of `file`.
    fn evaluate<T>(
        &mut self,
        file: &Shared,
        folder: &str,
        includes: &[(Str, String)],
        mut globals: Names,
        work: impl FnOnce(&mut Evaluator<'_>) -> T,
    ) -> T {
        let dependency = |(label, outputs): (&Str, &Val)| {
            (label.clone(), Val::object([("outputs", outputs.clone())], outputs.span))
        };
        globals.push((
            "dependency".into(),
            Val::open_map(self.outputs.iter().map(dependency), file.content.span),
        ));
        let given = Given { folders: vec![folder.into()], globals, ..Given::default() };
        let tree = Tree::of_one(file.locals.clone(), folder);
        let mut functions = Functions { reader: self, folder, includes };
        let mut evaluator = Evaluator::new(&tree, &given, &mut functions);
        let result = work(&mut evaluator);
        let (data_files, stopped) = (evaluator.data_files, evaluator.stopped);
        self.files.extend(data_files);
        stopped.inspect(|&span| self.library.stopped_at(span));
        result
    }

    /// What one file says by itself. Its paths start at `folder`, also if it is included from there.
    fn own(&mut self, file: &Shared, folder: &str, includes: &[(Str, String)], globals: Names) -> Config {
        let content = &file.content;
        let named = content.attributes.iter().find(|it| it.name == "inputs").map(|it| it.name_span);
        let span = named.or(content.blocks.first().map(|it| it.span)).unwrap_or(content.span);
        self.evaluate(file, folder, includes, globals, |evaluator| {
            let locals = evaluator.locals(span);
            let mut get = |block: &Block, name| Some(evaluator.eval(block.get(name)?, 0, &Names::new()));
            let place = |written: &Val| Some(resolve(folder, &written.text()?));
            let dependencies = content
                .nested("dependency")
                .filter_map(|it| Some((it.label(0).into(), place(&get(it, "config_path")?))));
            let dependencies = dependencies.collect();
            let source =
                content.nested("terraform").find_map(|it| get(it, "source")).filter(|it| !it.is_null());
            let mut variable_files = Vec::new();
            for arguments in content.nested("terraform").flat_map(|it| it.nested("extra_arguments")) {
                let flags = get(arguments, "arguments");
                let flags = flags.iter().filter_map(Val::items).flatten().filter_map(Val::text);
                variable_files
                    .extend(flags.filter_map(|flag| Some(resolve(folder, flag.strip_prefix("-var-file=")?))));
                for list in ["required_var_files", "optional_var_files"]
                    .into_iter()
                    .filter_map(|it| get(arguments, it))
                {
                    variable_files.extend(list.items().into_iter().flatten().filter_map(place));
                }
            }
            let [inputs, generate, remote_state] =
                ["inputs", "generate", "remote_state"].map(|name| get(content, name));
            let mut body = |block| evaluator.body(block, 0, &Names::new());
            let mut generated = generate.as_ref().and_then(Val::entries).cloned().unwrap_or_default();
            generated.extend(content.nested("generate").map(|it| (it.label(0).into(), body(it))));
            let remote_state = remote_state.or_else(|| content.nested("remote_state").next().map(body));
            let inputs = inputs.unwrap_or_else(|| Val::object([], span));
            Config { span, locals, inputs, source, generated, dependencies, remote_state, variable_files }
        })
    }
}

impl Config {
    /// As `read_terragrunt_config` and an exposed `include` give it.
    pub fn as_value(&self) -> Val {
        let terraform = self
            .source
            .iter()
            .map(|source| ("terraform", Val::object([("source", source.clone())], self.span)));
        let parts = [
            ("locals", self.locals.clone()),
            ("inputs", self.inputs.clone()),
            ("generate", Val::map(self.generated.clone(), self.span)),
        ];
        let parts = parts
            .into_iter()
            .chain(terraform)
            .chain(self.remote_state.clone().map(|it| ("remote_state", it)));
        Val::open_map(parts.map(|(name, value)| (name.into(), value)), self.span)
    }

    fn over(mut self, mut parent: Self, is_deep: bool) -> Self {
        parent.generated.append(&mut self.generated);
        parent.dependencies.append(&mut self.dependencies);
        parent.variable_files.append(&mut self.variable_files);
        Self {
            inputs: merged(&parent.inputs, &self.inputs, if is_deep { usize::MAX } else { 1 }),
            source: self.source.or(parent.source),
            remote_state: self.remote_state.or(parent.remote_state),
            span: self.span,
            locals: self.locals,
            ..parent
        }
    }
}

/// Maps are merged to `levels` levels, and within those, lists are joined.
fn merged(parent: &Val, child: &Val, levels: usize) -> Val {
    match (parent.entries().zip(child.entries()), parent.items().zip(child.items())) {
        _ if levels == 0 => child.clone(),
        (Some((above, own)), _) => {
            let entry = |(key, value): (&Str, &Val)| {
                (
                    key.clone(),
                    above.get(key).map_or_else(|| value.clone(), |above| merged(above, value, levels - 1)),
                )
            };
            Val::map(above.clone().into_iter().chain(own.iter().map(entry)), child.span)
        }
        (_, Some((above, own))) => Val::list([above, own].concat(), child.span).in_order_of([parent, child]),
        // What can be seen of the parent is nearer the truth than the module's defaults are.
        _ if parent.is_opaque() && child.entries().is_some() => {
            let seen =
                parent.seen().iter().filter_map(|it| Some((it.key.as_ref()?.text()?, it.value.clone())));
            merged(&Val::map(seen, parent.span), child, levels)
        }
        _ if child.is_opaque() || (parent.is_opaque() && child.items().is_some()) => {
            let both = [parent.clone(), child.clone()];
            let is_list = both.iter().flat_map(Val::elements).any(|it| it.key.is_none());
            let seen = partial::kept_by(if is_list { "concat" } else { "merge" }, &both);
            let unknown =
                if child.is_opaque() { child.clone() } else { Val::derived("merge", &both, child.span) };
            unknown.showing(seen)
        }
        _ => child.clone(),
    }
}
