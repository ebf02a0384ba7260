//! One tree for both of Terraform's syntaxes.

use iamgate_syntax::{Span, Str};

use crate::value::Val;

#[derive(Clone, Debug)]
pub struct Expr {
    pub form: Form,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Form {
    Null,
    Bool(bool),
    Number(f64),
    /// With the span of its characters, if the file holds them one for one.
    Text(Str, Option<Span>),
    Template(Vec<Expr>),
    List(Vec<Expr>),
    /// Keys and values, in turn.
    Object(Vec<Expr>),
    Name(Str),
    Traversal(Box<Expr>, Vec<Step>),
    /// A function or an operator. A name that ends in `...` has its last argument spread.
    Call(Str, Vec<Expr>),
    For(Box<For>),
    /// What was worked out elsewhere, such as an input of a Terragrunt unit.
    Value(Val),
}

#[derive(Clone, Debug)]
pub enum Step {
    Attribute(Str),
    Index(Expr),
    /// `[*]` applies all that follows to each item, and `.*` only the attributes that follow.
    Splat {
        full: bool,
    },
}

#[derive(Clone, Debug)]
pub struct For {
    pub names: (Option<Str>, Str),
    pub collection: Expr,
    pub key: Option<Expr>,
    pub value: Expr,
    pub condition: Option<Expr>,
    pub grouped: bool,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Str,
    pub name_span: Span,
    pub value: Expr,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub kind: Str,
    pub labels: Vec<Str>,
    /// Its header.
    pub span: Span,
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

/// A mention of something that the module declares.
#[derive(Clone, Debug)]
pub struct Reference {
    /// Such as `var.name`, `module.shop` or `data.google_project.this`.
    pub address: String,
    /// The attribute or output that is read.
    pub attribute: Option<Str>,
    pub span: Span,
}

impl Attribute {
    pub fn given(name: &str, value: Val) -> Self {
        let span = value.span;
        Self { name: name.into(), name_span: span, value: Expr { form: Form::Value(value), span } }
    }
}

impl Expr {
    pub fn text(&self) -> Option<&str> {
        match &self.form {
            Form::Text(text, _) => Some(text),
            _ => None,
        }
    }

    /// The value of a literal key of an object.
    pub fn entry(&self, key: &str) -> Option<&Expr> {
        let Form::Object(parts) = &self.form else { return None };
        parts.chunks(2).find(|pair| pair[0].text() == Some(key)).map(|pair| &pair[1])
    }

    /// The name that this is, or starts with.
    pub fn first_name(&self) -> Option<&str> {
        match &self.form {
            Form::Name(name) | Form::Text(name, _) => name.split('.').next(),
            Form::Traversal(start, _) => start.first_name(),
            _ => None,
        }
    }

    /// Calls `visit` with this and everything inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match &self.form {
            Form::Template(parts) | Form::List(parts) | Form::Object(parts) | Form::Call(_, parts) => {
                parts.iter().for_each(|part| part.walk(visit));
            }
            Form::Traversal(start, steps) => {
                start.walk(visit);
                for step in steps {
                    if let Step::Index(index) = step {
                        index.walk(visit);
                    }
                }
            }
            Form::For(each) => {
                let parts =
                    [&each.collection, &each.value].into_iter().chain(&each.key).chain(&each.condition);
                parts.for_each(|part| part.walk(visit));
            }
            _ => {}
        }
    }

    fn edit(&mut self, change: &mut impl FnMut(&mut Expr)) {
        change(self);
        match &mut self.form {
            Form::Template(parts) | Form::List(parts) | Form::Object(parts) | Form::Call(_, parts) => {
                parts.iter_mut().for_each(|part| part.edit(change));
            }
            Form::Traversal(start, _) => start.edit(change),
            Form::For(each) => {
                [&mut each.collection, &mut each.value].into_iter().for_each(|part| part.edit(change))
            }
            _ => {}
        }
    }

    /// All of them, in the untaken arm of a conditional too, as Terraform counts them.
    pub fn references(&self) -> Vec<Reference> {
        let mut found = Vec::new();
        self.walk(&mut |expr| {
            let Form::Traversal(start, steps) = &expr.form else { return };
            let Some((address, rest)) = address(start, steps) else { return };
            let attribute = rest
                .iter()
                .find_map(|step| if let Step::Attribute(name) = step { Some(name.clone()) } else { None });
            found.push(Reference { address, attribute, span: expr.span });
        });
        found
    }
}

/// The address that a traversal starts with, and the steps after it.
pub fn address<'a>(start: &Expr, steps: &'a [Step]) -> Option<(String, &'a [Step])> {
    let Form::Name(first) = &start.form else { return None };
    match steps {
        [Step::Attribute(kind), Step::Attribute(name), rest @ ..] if first == "data" => {
            Some((format!("data.{kind}.{name}"), rest))
        }
        [Step::Attribute(name), rest @ ..] => Some((format!("{first}.{name}"), rest)),
        _ => None,
    }
}

impl Block {
    pub fn label(&self, at: usize) -> &str {
        self.labels.get(at).map_or("", Str::as_str)
    }

    pub fn get(&self, name: &str) -> Option<&Expr> {
        self.attributes.iter().find(|attribute| attribute.name == name).map(|attribute| &attribute.value)
    }

    pub fn nested<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    /// What it is called in its resource: for a `dynamic` block, its label.
    pub fn name(&self) -> &str {
        if self.kind == "dynamic" { self.label(0) } else { &self.kind }
    }

    /// How a top-level block is named within its module.
    pub fn address(&self) -> String {
        match self.kind.as_str() {
            "resource" => self.labels.join("."),
            "variable" => format!("var.{}", self.label(0)),
            kind => format!("{kind}.{}", self.labels.join(".")),
        }
    }

    /// Calls `change` with each expression in it that gives a value.
    pub fn edit_expressions(&mut self, change: &mut impl FnMut(&mut Expr)) {
        self.attributes.iter_mut().for_each(|attribute| attribute.value.edit(change));
        self.blocks.iter_mut().for_each(|nested| nested.edit_expressions(change));
    }

    /// Whether any expression in it starts with the name `name`.
    pub fn mentions(&self, name: &str) -> bool {
        let mut found = false;
        for attribute in &self.attributes {
            attribute.value.walk(&mut |expr| found |= matches!(&expr.form, Form::Name(own) if own == name));
        }
        found || self.blocks.iter().any(|nested| nested.mentions(name))
    }

    pub fn references(&self) -> Vec<Reference> {
        let own = self.attributes.iter().flat_map(|attribute| attribute.value.references());
        own.chain(self.blocks.iter().flat_map(Block::references)).collect()
    }
}
