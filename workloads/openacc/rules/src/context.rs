//! What a static rule is given, and how it words what it finds.

use std::cell::OnceCell;

use skerry_openacc_findings::{Finding, Note, Phase, Rule, Severity};
use skerry_openacc_source::{Constants, Function, Region, Span, Unit, VariableId};

use crate::Settings;
use crate::data::callees::Callees;
use crate::data::flow::{self, Fault};

pub(crate) struct StaticRule {
    pub rule: &'static Rule,
    pub check: fn(&Context, &mut Vec<Finding>),
}

/// A unit, and what several rules need to know of it.
pub(crate) struct Context<'a> {
    pub unit: &'a Unit,
    pub regions: Vec<Region<'a>>,
    pub settings: &'a Settings,
    pub constants: Constants<'a>,
    pub callees: Callees<'a>,
    /// The functions that are compiled for the device, in the order of the text.
    pub device_functions: Vec<&'a Function>,
    /// Whether the program tests for separate memory, and so may read stale data on purpose.
    pub has_probe: bool,
    faults: OnceCell<Vec<Fault>>,
}

impl<'a> Context<'a> {
    pub fn new(unit: &'a Unit, settings: &'a Settings) -> Self {
        let (constants, callees) = (Constants::new(unit), Callees::new(unit));
        let regions = unit.regions();
        let device_functions = callees.device_functions(unit, &regions);
        let has_probe = regions.iter().any(Region::is_probe);
        let faults = OnceCell::new();
        Self { unit, regions, settings, constants, callees, device_functions, has_probe, faults }
    }

    /// What following the data through the host's code finds.
    pub fn faults(&self) -> &[Fault] {
        self.faults.get_or_init(|| flow::faults(self))
    }

    pub fn error(&self, rule: &Rule, at: Span, message: impl Into<String>) -> Draft<'a> {
        self.finding(rule, Severity::Error, at, message)
    }

    pub fn warning(&self, rule: &Rule, at: Span, message: impl Into<String>) -> Draft<'a> {
        self.finding(rule, Severity::Warning, at, message)
    }

    pub fn finding(
        &self,
        rule: &Rule,
        severity: Severity,
        at: Span,
        message: impl Into<String>,
    ) -> Draft<'a> {
        let finding = Finding {
            rule: rule.name.into(),
            severity,
            phase: Phase::Static,
            place: self.unit.place(at),
            message: message.into(),
            variable: None,
            notes: Vec::new(),
            help: None,
        };
        Draft { unit: self.unit, finding }
    }
}

/// A finding in the making: `context.error(..).variable(id).help("..").report(findings)`.
#[must_use]
pub(crate) struct Draft<'a> {
    unit: &'a Unit,
    finding: Finding,
}

impl Draft<'_> {
    pub fn variable(mut self, id: VariableId) -> Self {
        self.finding.variable = Some(self.unit[id].name.clone());
        self
    }

    pub fn note(mut self, at: Span, text: impl Into<String>) -> Self {
        self.finding.notes.push(Note { place: self.unit.place(at), text: text.into() });
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.finding.help = Some(text.into());
        self
    }

    pub fn report(self, findings: &mut Vec<Finding>) {
        findings.push(self.finding);
    }
}
