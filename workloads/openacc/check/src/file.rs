//! Takes one source file through the preprocessor, the static rules and the instrumented compile.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use skerry_openacc_dynamic::{COMPILE_FLAGS, Runtime, instrument};
use skerry_openacc_findings::{Finding, Place};
use skerry_openacc_rules::{self as rules, Settings};
use skerry_openacc_source::{Language, Unit};

use crate::compiler::{Compiler, Complaint, Said};
use crate::line::{Line, Role, unmistakable};
use crate::names::{Names, resolved};
use crate::{CheckError, FileReport, unchecked};

/// The parser and the rules recurse as deeply as the program nests.
pub const STACK_BYTES: usize = 64 << 20;
pub const DEVICE_MEMORY_RULE: &str = "device-memory";

/// What the files of one build share.
pub struct Bench<'a> {
    pub runtime: &'a Runtime,
    pub names: &'a Names,
    pub scratch: &'a Path,
    pub device_memory: u64,
    /// What the program will be allowed.
    pub memory_bytes: u64,
}

pub struct Source {
    /// The compiler's working directory.
    pub folder: PathBuf,
    pub path: String,
    pub language: Language,
    pub line: Line,
    /// Whether the flags may be another compiler's, so that those which gcc refuses are dropped.
    pub lenient: bool,
    /// The flags that make the preprocessor write a dependency file.
    pub dependencies: Vec<String>,
}

/// A file on its way through the steps.
pub struct Passage<'a> {
    bench: &'a Bench<'a>,
    compiler: &'a Compiler<'a>,
    source: Source,
    report: FileReport,
}

impl<'a> Passage<'a> {
    pub fn new(bench: &'a Bench<'a>, compiler: &'a Compiler<'a>, source: Source) -> Self {
        let report = FileReport::new(bench.names.of(source.folder.join(&source.path)));
        Self { bench, compiler, source, report }
    }

    /// Reads the file and, if `object` is given, compiles it to there.
    pub fn run(mut self, object: Option<&Path>) -> Result<FileReport, CheckError> {
        match catch_unwind(AssertUnwindSafe(|| self.steps(object))) {
            Ok(outcome) => outcome?,
            // One file must not cost the findings of the rest.
            Err(_) => self.report.refuse("the checker failed on it, which is a fault in Skerry"),
        }
        Ok(self.report)
    }

    fn steps(&mut self, object: Option<&Path>) -> Result<(), CheckError> {
        let Some(text) = self.preprocess()? else { return Ok(()) };
        let mut unit = Unit::parse(text, self.source.language);
        self.report.directives =
            unit.text.split(|&byte| byte == b'\n').filter(is_directive).count();
        // The parser tells only of trouble near directives, and a named file that has none may be
        // no program at all.
        let unvouched = self.report.directives == 0 && object.is_none() && !self.source.lenient;
        if (unvouched || !unit.gaps.is_empty()) && !self.compiles_plainly(&unit)? {
            return Ok(());
        }
        let spelt = unit.lines.files.clone();
        for file in &mut unit.lines.files {
            *file = self.name(file);
        }
        self.read(&unit);
        let Some(object) = object else { return Ok(()) };
        if self.source.folder != self.bench.names.folder() {
            // A run reports these names, and cannot say which folder they start from.
            let absolute = |file| resolved(&self.source.folder.join(file)).display().to_string();
            unit.lines.files = spelt.iter().map(absolute).collect();
        }
        self.compile(&unit, object)
    }

    fn name(&self, file: &str) -> String {
        self.bench.names.of(self.source.folder.join(file))
    }

    fn preprocess(&mut self) -> Result<Option<Vec<u8>>, CheckError> {
        if let Some(cause) = unreadable(&self.source.folder.join(&self.source.path)) {
            self.report.refuse(&cause);
            return Ok(None);
        }
        let foreign = self.source.line.flags(&[Role::Foreign]);
        if foreign.iter().any(|flag| flag.contains("managed") || flag.contains("unified")) {
            let remark = "managed memory is not modelled: the device has memory of its own here";
            self.report.remarks.push(remark.to_owned());
        }
        loop {
            let mut arguments = self.bench.runtime.preprocess_flags();
            let flags = self.source.line.flags(&[Role::Preprocess, Role::Common]);
            arguments.extend(flags.iter().chain(&self.source.dependencies).map(OsString::from));
            let path = unmistakable(&self.source.path);
            arguments.extend(["-E", "-w", "-x", self.language(), &path].map(OsString::from));
            let complaint = match self.compiler.run(&self.source.folder, &arguments)? {
                Ok(text) => return Ok(Some(text)),
                Err(complaint) => complaint,
            };
            if !(self.source.lenient && self.drop_unknown_flags(&complaint)) {
                self.refuse("it does not preprocess", &complaint);
                return Ok(None);
            }
        }
    }

    fn drop_unknown_flags(&mut self, complaint: &Complaint) -> bool {
        let before = self.report.remarks.len();
        for flag in complaint.unknown_flags().filter(|flag| self.source.line.remove(flag)) {
            self.report.remarks.push(format!("gcc does not know `{flag}`, so that was left out"));
        }
        self.report.remarks.len() > before
    }

    fn language(&self) -> &'static str {
        match self.source.language {
            Language::C => "c",
            Language::Cxx => "c++",
        }
    }

    fn read(&mut self, unit: &Unit) {
        let report = &mut self.report;
        report.checked = true;
        report.findings = rules::check(unit, &Settings { device_memory: self.bench.device_memory });
        report.regions = rules::describe(unit);
        let main = unit.functions.iter().find(|it| it.name == "main" && !it.method);
        report.main = main.map(|main| unit.place(main.span));
        let own = unit.functions.iter().map(|function| unit.place(function.span).file);
        report.own_files = own.chain([report.name.clone()]).collect::<BTreeSet<_>>();

        let overflows = |finding: &Finding| finding.rule == DEVICE_MEMORY_RULE;
        if report.findings.iter().any(overflows) {
            let on_this_machine = Settings { device_memory: self.bench.memory_bytes };
            let found = rules::check(unit, &on_this_machine).into_iter().find(overflows);
            report.too_large = found.map(|finding| finding.place);
        }
    }

    fn compile(&mut self, unit: &Unit, object: &Path) -> Result<(), CheckError> {
        let mut instrumented = instrument(unit);
        let mut flags: Vec<OsString> = COMPILE_FLAGS.iter().map(OsString::from).collect();
        flags.extend(["-c".into(), "-o".into(), object.into()]);
        match self.compile_text(&instrumented.source, flags)? {
            Ok(_) => {
                self.bench.names.apply(&mut instrumented.findings);
                self.report.findings.extend(instrumented.findings);
                self.report.built = true;
            }
            Err(complaint) if self.compiles_plainly(unit)? => {
                let (place, cause) = self.locate(&complaint);
                let finding = unchecked::not_instrumented(place, &self.report.name, &cause);
                self.report.findings.push(finding);
            }
            Err(_) => return Ok(()),
        }
        self.report.instrumented = Some(instrumented.source);
        Ok(())
    }

    /// Reports the file as not checked if it is simply broken. gcc is not shown the directives,
    /// since it refuses some that are valid.
    fn compiles_plainly(&mut self, unit: &Unit) -> Result<bool, CheckError> {
        let said = self.compile_text(&unit.text, vec!["-fsyntax-only".into(), "-w".into()])?;
        Ok(said.map_err(|complaint| self.refuse("it does not compile", &complaint)).is_ok())
    }

    fn compile_text(&self, text: &[u8], flags: Vec<OsString>) -> Result<Said, CheckError> {
        let scratch = self.bench.scratch;
        let file =
            tempfile::NamedTempFile::new_in(scratch).map_err(CheckError::writing(scratch))?;
        fs::write(&file, text).map_err(CheckError::writing(file.path()))?;
        let common = self.source.line.flags(&[Role::Common]).into_iter().map(OsString::from);
        let input = ["-x".into(), self.language().into(), file.path().into()];
        self.compiler.run(&self.source.folder, &Vec::from_iter(common.chain(flags).chain(input)))
    }

    fn refuse(&mut self, what: &str, complaint: &Complaint) {
        let (place, cause) = self.locate(complaint);
        let mut finding = unchecked::file(place, &self.report.name, &format!("{what}: {cause}"));
        if cause.contains("No such file") || cause.contains("undeclared") {
            let help = "if it needs flags such as -I or -D, give them after `--`, \
                        or give -p and the folder of compile_commands.json";
            finding = unchecked::with_help(finding, help);
        }
        self.report.checked = false;
        self.report.findings.push(finding);
    }

    fn locate(&self, complaint: &Complaint) -> (Place, String) {
        let (place, cause) = complaint.first();
        let mut place = place
            .filter(|place| !self.source.folder.join(&place.file).starts_with(self.bench.scratch));
        if let Some(place) = &mut place {
            place.file = self.name(&place.file);
        }
        (place.unwrap_or_else(|| unchecked::first_line(&self.report.name)), cause)
    }
}

fn is_directive(line: &&[u8]) -> bool {
    let rest = line.trim_ascii().strip_prefix(b"#pragma acc");
    rest.is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
}

/// What gcc would fail on obscurely, or wait on for ever.
pub fn unreadable(path: &Path) -> Option<String> {
    let mut start = Vec::new();
    let read = match path.metadata() {
        Ok(file) if file.is_dir() => return Some("it is a folder; name the files in it".into()),
        Ok(file) if !file.is_file() => return Some("it is not a plain file".into()),
        Ok(_) => File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)),
        Err(error) => Err(error),
    };
    match read {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            Some("there is no such file".into())
        }
        Err(error) => Some(format!("it cannot be read: {}", error.kind())),
        Ok(_) if matches!(start[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) || start.contains(&0) => {
            Some("it is UTF-16 or binary, which gcc does not read; save it as UTF-8".into())
        }
        Ok(_) => None,
    }
}
