//! The static report: each compute region, with how its variables reach the device.

use serde::{Deserialize, Serialize};
use skerry_openacc_findings::Place;
use skerry_openacc_source::{Attribute, Region, RegionVariable, Type, Unit};

use crate::data::access::{Access, Mode};
use crate::{Context, Settings};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegionReport {
    pub place: Place,
    /// Such as `parallel loop`.
    pub directive: String,
    pub function: String,
    pub variables: Vec<VariableReport>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VariableReport {
    pub name: String,
    /// With typedefs resolved, and integers named by their width, such as `int32 *`.
    #[serde(rename = "type")]
    pub ty: String,
    /// A clause, such as `copyin` or `reduction(+)`, or what holds without one.
    pub attribute: String,
    /// As the clause writes it, if that is more than the name.
    pub section: Option<String>,
    /// Whether the region may read it; for a pointer, its target.
    pub read: bool,
    pub written: bool,
}

/// In the order of the text.
pub fn describe(unit: &Unit) -> Vec<RegionReport> {
    let settings = Settings::default();
    let context = Context::new(unit, &settings);
    let report = |region: &Region| {
        let effects = context.effects(region.body);
        let variable = |variable: &RegionVariable| {
            let accesses = effects.accesses().filter(|access| access.root == variable.id);
            describe_variable(unit, variable, &accesses.collect::<Vec<_>>())
        };
        RegionReport {
            place: unit.place(region.directive.span),
            directive: region.directive.name().into(),
            function: region.function.name.clone(),
            variables: region.variables.iter().map(variable).collect(),
        }
    };
    context.regions.iter().map(report).collect()
}

fn describe_variable(unit: &Unit, used: &RegionVariable, accesses: &[&Access]) -> VariableReport {
    let variable = &unit[used.id];
    let section = used.clause.map(|item| unit.text_of(item.span).into_owned());
    let attribute = match used.attribute {
        Attribute::Clause(action) => action.name().into(),
        Attribute::Private => "private".into(),
        Attribute::FirstPrivate => "firstprivate".into(),
        Attribute::Reduction(op) => format!("reduction({})", op.symbol()),
        Attribute::LoopIndex => "loop index".into(),
        Attribute::ImplicitCopy => "implicit copy".into(),
        Attribute::ImplicitPresent => "implicit present".into(),
        Attribute::ImplicitFirstPrivate => "implicit firstprivate".into(),
        Attribute::ImplicitPointer => "pointer in no clause".into(),
    };
    VariableReport {
        name: variable.name.clone(),
        ty: type_name(unit, &variable.ty),
        attribute,
        section: section.filter(|section| *section != variable.name),
        read: accesses.is_empty() || accesses.iter().any(|it| !matches!(it.mode, Mode::Write)),
        written: !variable.constant && accesses.iter().any(|it| !matches!(it.mode, Mode::Read)),
    }
}

fn type_name(unit: &Unit, ty: &Type) -> String {
    match ty {
        Type::Integer { bytes, signed: true } => format!("int{}", 8 * u32::from(*bytes)),
        Type::Integer { bytes, signed: false } => format!("uint{}", 8 * u32::from(*bytes)),
        Type::Float { bytes: 4 } => "float".into(),
        Type::Float { bytes: 8 } => "double".into(),
        Type::Float { bytes } => format!("float{}", 8 * u32::from(*bytes)),
        Type::Pointer(target) => format!("{} *", type_name(unit, target)).replace("* *", "**"),
        Type::Array(..) => {
            let (mut element, mut extents) = (ty, String::new());
            while let Type::Array(inner, extent) = element {
                let extent = extent.as_ref().map(|extent| unit.text_of(extent.span));
                extents += &format!("[{}]", extent.unwrap_or_default());
                element = inner;
            }
            type_name(unit, element) + &extents
        }
        Type::Record(name) => name.clone(),
        Type::Unknown => "?".into(),
    }
}
