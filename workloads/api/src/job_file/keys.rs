//! Finds where each key of a job file is written.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use super::shown;

/// No job has a table with a longer name, and each of its keys would hold a copy of that.
const LONGEST_PATH: usize = 100;

/// A key in the file, with the places of its name and its value.
pub struct WrittenKey {
    pub path: String,
    pub name: Range<usize>,
    pub value: Range<usize>,
}

/// Every key of a file, tables before what they hold. Broken TOML has none. The tables of a list
/// go by their places in it, from 0.
pub fn written_keys(text: &str) -> Vec<WrittenKey> {
    fn walk(prefix: &str, table: &DeTable<'_>, keys: &mut Vec<WrittenKey>) {
        if prefix.len() > LONGEST_PATH {
            return;
        }
        for (name, value) in table {
            let path = join(prefix, &shown(name.get_ref()));
            keys.push(WrittenKey { path: path.clone(), name: name.span(), value: value.span() });
            if let DeValue::Table(inner) = value.get_ref() {
                walk(&path, inner, keys);
            }
            let items = value.get_ref().as_array().into_iter().flat_map(|items| items.iter());
            for (item, at) in items.zip(0..) {
                if let DeValue::Table(inner) = item.get_ref() {
                    let path = format!("{path}.{at}");
                    keys.push(WrittenKey {
                        path: path.clone(),
                        name: item.span(),
                        value: item.span(),
                    });
                    walk(&path, inner, keys);
                }
            }
        }
    }
    let mut keys = Vec::new();
    if let Ok(root) = DeTable::parse(text) {
        walk("", root.get_ref(), &mut keys);
    }
    keys
}

pub fn join(table: &str, key: &str) -> String {
    if table.is_empty() { key.to_owned() } else { format!("{table}.{key}") }
}
