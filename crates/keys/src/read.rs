//! Reads each input, and tells by its content what it is.

use iamgate_syntax::{Dialect, FileId, SourceFile};
use serde_json::Value;

use crate::evidence::{Evidence, KeyName, Listed, items, time};

impl Evidence {
    /// Takes JSON or YAML, and any number of documents one after another.
    ///
    /// # Errors
    /// If it is not a key list, Kubernetes objects, Terraform state or a key file. The message quotes none of it.
    pub fn read(&mut self, path: &str, content: Vec<u8>) -> Result<(), String> {
        let (documents, comments) = documents(&SourceFile::decode(path, content))?;
        self.holder(&format!("a comment in {path}"), comments);
        if documents.is_empty() {
            self.doubts.push(format!("{path} is empty, as when the command that wrote it has failed"));
        }
        documents.iter().try_for_each(|(line, value)| {
            self.value(path, value).map_err(|why| format!("{path}:{line}: {why}"))
        })
    }

    fn value(&mut self, path: &str, value: &Value) -> Result<(), &'static str> {
        let has = |field| value.get(field).is_some();
        match value {
            Value::Array(all) => {
                self.has_key_list |= all.is_empty();
                return all.iter().try_for_each(|value| self.value(path, value));
            }
            Value::Object(fields) if fields.is_empty() || value["keys"].is_array() => {
                self.has_key_list = true;
                if value["nextPageToken"].as_str().is_some_and(|token| !token.is_empty()) {
                    self.doubts.push(format!("{path} is one page of a longer list"));
                }
                return items(&value["keys"]).iter().try_for_each(|key| self.listed(key));
            }
            _ if has("error") || value["kind"] == "Status" => {
                return Err("this is an error reply, and lists nothing");
            }
            _ if has("encrypted_data") => {
                return Err("this state is encrypted; give the output of `tofu show -json`");
            }
            _ if has("kind") => self.kubernetes(path, value, ""),
            _ if has("terraform_version") || has("format_version") || has("lineage") => {
                self.terraform(path, value)
            }
            _ if has("private_key_id") => self.holder(&format!("the file {path}"), value.to_string()),
            _ if has("name") => return self.listed(value),
            _ => return Err("this is not a key list, Kubernetes objects or Terraform state"),
        }
        Ok(())
    }

    fn listed(&mut self, key: &Value) -> Result<(), &'static str> {
        let name = key["name"].as_str().and_then(KeyName::parse);
        let KeyName { project, account, id } =
            name.ok_or("a key's `name` must be projects/P/serviceAccounts/A/keys/ID")?;
        let text = |field: &str| key[field].as_str().map(String::from);
        let (created, disabled) = (time(&key["validAfterTime"]), key["disabled"] == true);
        let listed =
            Listed { project, key_type: text("keyType"), origin: text("keyOrigin"), created, disabled };
        // Only the reply to a key's creation has this, and whoever kept that has the key.
        if key.get("privateKeyData").is_some() {
            self.holder("a reply with its private key", key.to_string());
        }
        self.has_key_list = true;
        self.listed.entry(account).or_default().insert(id, listed);
        Ok(())
    }
}

/// Each document with its first line, and the text of all the comments.
fn documents(file: &SourceFile) -> Result<(Vec<(usize, Value)>, String), String> {
    let unreadable = |line: usize, format| {
        format!("{}:{line}: this is not readable {format}; is it cut short?", file.path)
    };
    if !file.text.trim_start().starts_with(['{', '[']) {
        let read = iamgate_syntax::read(FileId(0), file, Dialect::Kubectl);
        if let Some(problem) = read.iter().flat_map(|document| &document.problems).next() {
            return Err(unreadable(file.line_of(problem.span.start), "YAML"));
        }
        let comments = read.iter().flat_map(|document| &document.comments);
        let comments = comments.map(|&comment| file.slice(comment).trim_start_matches('#')).collect();
        let roots = read.into_iter().filter_map(|document| document.root);
        return Ok((roots.map(|root| (file.line_of(root.span.start), root.to_json())).collect(), comments));
    }
    let (mut stream, mut all) = (serde_json::Deserializer::from_str(&file.text).into_iter(), Vec::new());
    loop {
        let start = file.text.len() - file.text[stream.byte_offset()..].trim_start().len();
        match stream.next() {
            Some(value) => all
                .push((file.line_of(start as u32), value.map_err(|error| unreadable(error.line(), "JSON"))?)),
            None => return Ok((all, String::new())),
        }
    }
}
