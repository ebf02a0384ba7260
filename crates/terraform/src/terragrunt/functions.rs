//! The functions that Terragrunt adds to Terraform's. Those that ask the machine, such as `run_cmd`, are unknown.

use iamgate_syntax::{Span, Str, path};

use super::{Reader, UNIT_FILE};
use crate::Files;
use crate::eval::{Outside, State, absolute, resolve};
use crate::value::{Data, Val};

/// How far `find_in_parent_folders` looks above the folder that iamgate runs in.
const MOST_LEVELS: usize = 32;

pub(super) struct Functions<'a, 'r, 'f> {
    pub reader: &'a mut Reader<'r, 'f>,
    /// The folder of the unit, or of the file that `read_terragrunt_config` reads.
    pub folder: &'a str,
    /// The label and the folder of each file that it includes.
    pub includes: &'a [(Str, String)],
}

impl Outside for Functions<'_, '_, '_> {
    fn files(&mut self) -> &mut dyn Files {
        self.reader.library.files
    }

    fn outputs(&mut self, _state: &State) -> Option<Val> {
        None
    }

    fn call(&mut self, name: &str, arguments: &[Val], span: Span) -> Option<Val> {
        let (folder, first) = (self.folder, arguments.first().map_or(Some("".into()), Val::text));
        let otherwise = || Some(arguments.get(1).cloned().unwrap_or_else(|| Val::new(Data::Failed, span)));
        let text = match name {
            "get_env" => return Some(Val::unknown(&format!("env.{}", first?), span)),
            "get_terragrunt_dir" => absolute(folder),
            "get_original_terragrunt_dir" => {
                self.reader.is_personal = true;
                absolute(self.reader.unit)
            }
            "get_parent_terragrunt_dir" => absolute(self.included(&first?)?),
            "get_repo_root" => absolute(&self.top()),
            "get_path_from_repo_root" => between(&self.top(), folder)?,
            "get_path_to_repo_root" => between(folder, &self.top())?,
            "path_relative_to_include" => between(self.included(&first?)?, folder)?,
            "path_relative_from_include" => between(folder, self.included(&first?)?)?,
            "find_in_parent_folders" => match self.in_parent_folders(&first?) {
                Some(file) => absolute(&file),
                None => return otherwise(),
            },
            "read_terragrunt_config" => {
                let file = resolve(folder, &first?);
                let file = [path::join(&file, UNIT_FILE), file]
                    .into_iter()
                    .find(|it| self.files().peek(it).is_some());
                return file.map_or_else(otherwise, |file| self.reader.value_of(&file));
            }
            _ => return None,
        };
        Some(Val::of_text(text, span))
    }
}

impl<'a> Functions<'a, '_, '_> {
    fn included(&self, label: &str) -> Option<&'a str> {
        match self.includes {
            [] => Some(self.folder),
            [(_, only)] => Some(only),
            all => all.iter().find(|(own, _)| own == label).map(|(_, folder)| folder.as_str()),
        }
    }

    /// Outside a repository, the folder that iamgate runs in stands for its top.
    fn top(&mut self) -> String {
        let file = path::join(self.folder, UNIT_FILE);
        self.files().top(&file).unwrap_or_default()
    }

    /// The name may be a folder's too.
    fn in_parent_folders(&mut self, name: &str) -> Option<String> {
        let name = if name.is_empty() { UNIT_FILE } else { name };
        let above =
            std::iter::successors(Some(self.folder.to_owned()), |folder| Some(path::join(folder, "..")));
        let (top, files) = (self.reader.library.files.top(&path::join(self.folder, UNIT_FILE)), self.files());
        let beyond = top.map(|top| path::join(&top, ".."));
        let inside = above.skip(1).take(MOST_LEVELS).take_while(|folder| Some(folder) != beyond.as_ref());
        inside
            .map(|folder| path::join(&folder, name))
            .find(|it| files.peek(it).is_some() || !files.below(it).is_empty())
    }
}

/// The way from one folder to another, unless it leads through folders above the working one, whose names are not known.
fn between(from: &str, to: &str) -> Option<String> {
    let above = |folder: &str| folder.split('/').filter(|part| *part == "..").count();
    (above(from) <= above(to)).then(|| path::shown(&path::relative(from, to)).into())
}
