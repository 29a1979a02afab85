//! The files of an output folder.

use std::collections::HashSet;
use std::path::{Component, Path};

use serde_json::{Value, json};
use skerry_openacc_findings::{self as findings, Findings, Phase};
use skerry_openacc_rules::{RegionReport, VariableReport};

use super::{Report, counted, one_line, tally};

/// Of static.json and dynamic.json.
const FORMAT: u32 = 1;

impl Report {
    /// Each file's path within the folder, and its bytes.
    pub fn outputs(&self) -> Vec<(String, Vec<u8>)> {
        let mut outputs = vec![("findings.sarif".to_owned(), (self.sarif() + "\n").into_bytes())];
        let mut add = |name: &str, bytes: Vec<u8>| outputs.push((name.to_owned(), bytes));
        let read = self.of_phase(Phase::Static);
        add("static.txt", self.static_text(&read).into());
        add("static.json", format!("{:#}\n", self.static_json(&read)).into());
        let mut taken = HashSet::new();
        for file in &self.files {
            if let Some(source) = &file.instrumented {
                add(&instrumented_name(&file.name, &mut taken), source.clone());
            }
        }
        if self.runs.is_empty() && !self.unmade_runs {
            return outputs;
        }
        let ran = self.of_phase(Phase::Dynamic);
        add("dynamic.txt", self.dynamic_text(&ran).into());
        add("dynamic.json", format!("{:#}\n", self.dynamic_json(&ran)).into());
        let mut history = Vec::new();
        for (run, number) in self.runs.iter().zip(1..) {
            history.extend(format!("== run {number}: {}\n", one_line(&run.command())).bytes());
            history.extend(&run.history);
            let suffix = if self.runs.len() > 1 { format!("-{number}") } else { String::new() };
            for (stream, bytes) in [("stdout", &run.stdout), ("stderr", &run.stderr)] {
                if !bytes.is_empty() {
                    add(&format!("{stream}{suffix}.txt"), bytes.clone());
                }
            }
        }
        add("history.log", history);
        outputs
    }

    /// Merged among themselves, so that a report is whole even where the other phase says more.
    fn of_phase(&self, phase: Phase) -> Findings {
        let of_files = self.files.iter().flat_map(|file| &file.findings);
        let all =
            of_files.chain(self.runs.iter().flat_map(|run| &run.findings)).chain(&self.others);
        Findings::merge(all.filter(|finding| finding.phase == phase).cloned(), &self.sources)
    }

    fn static_text(&self, found: &Findings) -> String {
        let mut text = findings::text(&found.shown, &self.sources, false) + &tally(found) + ".\n";
        for file in &self.files {
            let [directives, regions] =
                [(file.directives, "directive"), (file.regions.len(), "compute region")]
                    .map(|(number, noun)| counted(number, noun));
            let state = if file.checked {
                format!("{directives}, {regions}")
            } else {
                "not checked".into()
            };
            text += &format!("\n{}: {state}\n", one_line(&file.name));
            text.extend(file.regions.iter().map(region_text));
        }
        text
    }

    fn static_json(&self, found: &Findings) -> Value {
        let files = self.files.iter().map(|file| {
            json!({
                "file": file.name, "checked": file.checked, "directives": file.directives,
                "regions": file.regions,
            })
        });
        document(found, "files", files.collect())
    }

    fn dynamic_text(&self, found: &Findings) -> String {
        let mut text = findings::text(&found.shown, &self.sources, false);
        if self.runs.is_empty() {
            return text + "Nothing was run.\n";
        }
        text += &format!("{}.\n", tally(found));
        for (run, number) in self.runs.iter().zip(1..) {
            text += &format!("\nrun {number}: `{}` {}\n", one_line(&run.command()), run.ending);
            text.extend(
                run.totals_in_words.iter().map(|totals| format!("  {}\n", totals.trim_end())),
            );
        }
        text
    }

    fn dynamic_json(&self, found: &Findings) -> Value {
        let runs = self.runs.iter().map(|run| {
            json!({
                "program": run.program, "arguments": run.arguments, "finished": run.finished,
                "exit": run.exit, "ending": run.ending, "totals": run.totals,
            })
        });
        document(found, "runs", runs.collect())
    }
}

fn document(found: &Findings, key: &str, parts: Value) -> Value {
    let [shown, silenced] = [&found.shown, &found.silenced].map(|list| {
        Value::from_iter(list.iter().map(|finding| {
            let notes = (finding.notes.iter())
                .map(|it| json!({ "file": it.place.file, "line": it.place.line, "message": it.text }));
            json!({
                "rule": finding.rule, "severity": finding.severity, "file": finding.place.file,
                "line": finding.place.line, "message": finding.message,
                "variable": finding.variable, "notes": Value::from_iter(notes), "help": finding.help,
            })
        }))
    });
    json!({ "format": FORMAT, "findings": shown, "silenced": silenced, key: parts })
}

fn region_text(region: &RegionReport) -> String {
    let RegionReport { place, directive, function, variables } = region;
    let row = |it: &VariableReport| {
        let usage = match (it.read, it.written) {
            (true, true) => "read and written",
            (false, true) => "written",
            (_, false) => "read",
        };
        [it.section.as_ref().unwrap_or(&it.name), &it.ty, &it.attribute, usage].map(one_line)
    };
    let rows: Vec<_> = variables.iter().map(row).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let [first, second, third] = [0, 1, 2].map(|column| width(column).unwrap_or(0).min(60));
    let head = format!("{}:{}: `{directive}` in `{function}`", place.file, place.line);
    let mut text = format!("\n  {}\n", one_line(&head));
    for [name, ty, attribute, usage] in &rows {
        text += &format!("    {name:first$}  {ty:second$}  {attribute:third$}  {usage}\n");
    }
    text
}

/// The file's own path if that stays inside the folder, or else its name alone. A second of one
/// name goes in a numbered folder.
fn instrumented_name(name: &str, taken: &mut HashSet<String>) -> String {
    let parts = Path::new(name).components().filter(|part| *part != Component::CurDir);
    let inside = parts.clone().all(|part| matches!(part, Component::Normal(_)));
    let mut parts: Vec<_> = parts.map(|part| part.as_os_str().to_string_lossy()).collect();
    if !inside {
        parts.drain(..parts.len() - 1);
    }
    let name = parts.join("/").replace(|c: char| c.is_control() || c == '\\', "_");
    let (mut path, mut number) = (format!("instrumented/{name}"), 1);
    while !taken.insert(path.clone()) {
        number += 1;
        path = format!("instrumented/{number}/{name}");
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instrumented_sources_stay_in_their_folder_and_apart() {
        let mut taken = HashSet::new();
        let names =
            ["./src/a.c", "../a.c", "/x/a.c", "b\n.c"].map(|it| instrumented_name(it, &mut taken));
        assert_eq!(
            names,
            ["src/a.c", "a.c", "2/a.c", "b_.c"].map(|it| format!("instrumented/{it}"))
        );
    }
}
