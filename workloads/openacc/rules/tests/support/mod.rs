//! Checks programs that are given as text.

use std::io::Write;
use std::process::{Command, Stdio};

use skerry_openacc_findings::Finding;
use skerry_openacc_rules::{Settings, check};
use skerry_openacc_source::{Language, Unit};

/// Preprocessed by gcc, as a user's file is.
pub fn parse(program: &str, language: Language) -> Unit {
    let name = if language == Language::C { "c" } else { "c++" };
    let mut gcc = Command::new("gcc")
        .args(["-E", "-fopenacc", "-x", name, "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("gcc should be installed");
    gcc.stdin.take().unwrap().write_all(program.as_bytes()).unwrap();
    let output = gcc.wait_with_output().unwrap();
    assert!(output.status.success(), "gcc cannot preprocess:\n{program}");
    Unit::parse(output.stdout, language)
}

pub fn findings(program: &str, language: Language) -> Vec<Finding> {
    check(&parse(program, language), &Settings::default())
}
