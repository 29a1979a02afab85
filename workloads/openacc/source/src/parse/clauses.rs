//! The grammar of each clause.

use super::directives::{Parsed, Phrase, invalid, unknown, unread};
use super::literals::fold;

use super::reader::Reader;
use super::sections::first_colon;
use super::tokens::{Kind, Token, operator, spell, text_at};
use crate::{ClauseKind, DataAction, DirectiveKind, Expr, ReductionOp};

const NAMES: &[&str] = &[
    "copy",
    "copyin",
    "copyout",
    "create",
    "no_create",
    "present",
    "delete",
    "deviceptr",
    "attach",
    "detach",
    "device_resident",
    "link",
    "use_device",
    "self",
    "host",
    "device",
    "private",
    "firstprivate",
    "reduction",
    "async",
    "wait",
    "if",
    "if_present",
    "finalize",
    "default",
    "num_gangs",
    "num_workers",
    "vector_length",
    "gang",
    "worker",
    "vector",
    "seq",
    "auto",
    "independent",
    "collapse",
    "tile",
    "device_type",
    "device_num",
    "default_async",
    "bind",
    "nohost",
];

type Tokens<'a> = &'a [Token<'a>];

impl<'a> Phrase<'a> {
    fn required(self) -> Parsed<Tokens<'a>> {
        match self.arguments {
            Some(tokens) if !tokens.is_empty() => Ok(tokens),
            _ => invalid(format!("`{}` needs an argument in parentheses", self.name)),
        }
    }

    /// The modifiers before a colon, and the arguments after it.
    pub fn modified(self, allowed: &[&str]) -> Parsed<(Vec<&'a str>, Tokens<'a>)> {
        let tokens = self.required()?;
        let Some(colon) = first_colon(tokens) else { return Ok((Vec::new(), tokens)) };
        let modifiers: Vec<_> =
            tokens[..colon].iter().map(|t| t.text).filter(|&t| t != ",").collect();
        if tokens[..colon].iter().any(|token| token.kind != Kind::Word && token.text != ",")
            || colon == 0
        {
            return invalid(format!("`{}` has a `:` outside any section", self.name));
        }
        match modifiers.iter().find(|modifier| !allowed.contains(modifier)) {
            Some(other) => unknown(&format!("modifier of `{}`", self.name), other, allowed),
            None => Ok((modifiers, &tokens[colon + 1..])),
        }
    }
}

impl<'a> Reader<'a> {
    pub fn clause(&mut self, phrase: Phrase<'a>, directive: &DirectiveKind) -> Parsed<ClauseKind> {
        let name = phrase.name;
        if let Some((action, allowed)) = data_action(name, directive) {
            let (modifiers, list) = phrase.modified(allowed)?;
            let items = self.items(name, list)?;
            return Ok(ClauseKind::Data { action, zero: modifiers.contains(&"zero"), items });
        }
        if let Some(kind) = flag(name) {
            return match phrase.arguments {
                Some(_) => invalid(format!("`{name}` takes no arguments")),
                None => Ok(kind),
            };
        }
        Ok(match name {
            "private" => ClauseKind::Private(self.items(name, phrase.required()?)?),
            "firstprivate" => ClauseKind::FirstPrivate(self.items(name, phrase.required()?)?),
            "reduction" => self.reduction(phrase.required()?)?,
            "async" => ClauseKind::Async(self.optional(phrase, &[])?),
            "self" => ClauseKind::OnHost(self.optional(phrase, &[])?),
            "worker" => ClauseKind::Worker(self.optional(phrase, &["num"])?),
            "vector" => ClauseKind::Vector(self.optional(phrase, &["length"])?),
            "if" => ClauseKind::If(self.single(name, phrase.required()?)?),
            "num_workers" => ClauseKind::NumWorkers(self.single(name, phrase.required()?)?),
            "vector_length" => ClauseKind::VectorLength(self.single(name, phrase.required()?)?),
            "device_num" => ClauseKind::DeviceNum(self.single(name, phrase.required()?)?),
            "default_async" => ClauseKind::DefaultAsync(self.single(name, phrase.required()?)?),
            "num_gangs" => ClauseKind::NumGangs(self.several(name, phrase.required()?)?),
            "wait" => ClauseKind::Wait(self.queues(phrase)?),
            "gang" => self.gang(phrase)?,
            "collapse" => self.collapse(phrase)?,
            "tile" => {
                let sizes =
                    self.split(phrase.required()?).into_iter().map(|size| self.size(name, size));
                ClauseKind::Tile(sizes.collect::<Parsed<_>>()?)
            }
            "default" => match &*spell(phrase.required()?) {
                "none" => ClauseKind::DefaultNone,
                "present" => ClauseKind::DefaultPresent,
                other => {
                    return invalid(format!("`default` takes `none` or `present`, not `{other}`"));
                }
            },
            "device_type" | "dtype" => {
                let names = self.split(phrase.required()?).into_iter().map(|device| match device {
                    [word] if word.kind == Kind::Word || word.text == "*" => {
                        Ok(word.text.to_owned())
                    }
                    _ => invalid(format!("`{name}` takes names of devices, or `*`")),
                });
                ClauseKind::DeviceType(names.collect::<Parsed<_>>()?)
            }
            "bind" => ClauseKind::Bind(spell(phrase.required()?).trim_matches('"').to_owned()),
            _ => return unknown("clause", name, NAMES),
        })
    }

    fn single(&mut self, clause: &str, tokens: Tokens<'a>) -> Parsed<Expr> {
        match self.split(tokens)[..] {
            [only] => self.argument(clause, only),
            _ => invalid(format!("`{clause}` takes one expression")),
        }
    }

    fn several(&mut self, clause: &str, tokens: Tokens<'a>) -> Parsed<Vec<Expr>> {
        self.split(tokens).into_iter().map(|part| self.argument(clause, part)).collect()
    }

    fn optional(&mut self, phrase: Phrase<'a>, modifiers: &[&str]) -> Parsed<Option<Expr>> {
        if phrase.arguments.is_none() {
            return Ok(None);
        }
        self.single(phrase.name, phrase.modified(modifiers)?.1).map(Some)
    }

    /// An expression, or `*`.
    fn size(&mut self, clause: &str, tokens: Tokens<'a>) -> Parsed<Option<Expr>> {
        match tokens {
            [star] if star.text == "*" => Ok(None),
            _ => self.argument(clause, tokens).map(Some),
        }
    }

    fn reduction(&mut self, tokens: Tokens<'a>) -> Parsed<ClauseKind> {
        if text_at(tokens, 1) != ":" {
            return invalid("`reduction` needs an operator and a colon, as in `reduction(+:sum)`");
        }
        let op = match operator(tokens[0].text) {
            // Compilers take a difference for a sum, though the specification has none.
            "+" | "-" => ReductionOp::Add,
            "*" => ReductionOp::Multiply,
            "max" => ReductionOp::Max,
            "min" => ReductionOp::Min,
            "&" => ReductionOp::BitAnd,
            "|" => ReductionOp::BitOr,
            "^" => ReductionOp::BitXor,
            "&&" => ReductionOp::And,
            "||" => ReductionOp::Or,
            other => {
                return invalid(format!(
                    "`{other}` is not a reduction operator; they are \
                    `+`, `*`, `max`, `min`, `&`, `|`, `^`, `&&` and `||`"
                ));
            }
        };
        Ok(ClauseKind::Reduction(op, self.items("reduction", &tokens[2..])?))
    }

    /// `[devnum: expression :] [queues:] list`. The device is checked, but not kept.
    fn queues(&mut self, phrase: Phrase<'a>) -> Parsed<Vec<Expr>> {
        if phrase.arguments.is_none() {
            return Ok(Vec::new());
        }
        let mut tokens = phrase.required()?;
        if let Some(rest) = after_label(tokens, "devnum") {
            let colon = first_colon(rest);
            self.argument("devnum", &rest[..colon.unwrap_or(rest.len())])?;
            let Some(colon) = colon else { return Ok(Vec::new()) };
            tokens = &rest[colon + 1..];
        }
        self.several("wait", after_label(tokens, "queues").unwrap_or(tokens))
    }

    fn gang(&mut self, phrase: Phrase<'a>) -> Parsed<ClauseKind> {
        let (mut count, mut dimension) = (None, None);
        let parts =
            if phrase.arguments.is_some() { self.split(phrase.required()?) } else { Vec::new() };
        for part in parts {
            let (label, tokens) =
                Phrase { arguments: Some(part), ..phrase }.modified(&["num", "dim", "static"])?;
            let slot = match label[..] {
                ["static"] => {
                    self.size("gang", tokens)?;
                    continue;
                }
                ["dim"] => &mut dimension,
                _ => &mut count,
            };
            if slot.replace(self.argument("gang", tokens)?).is_some() {
                return invalid("`gang` takes at most one count and one `dim`");
            }
        }
        Ok(ClauseKind::Gang { count, dimension })
    }

    fn collapse(&mut self, phrase: Phrase<'a>) -> Parsed<ClauseKind> {
        let (modifiers, tokens) = phrase.modified(&["force"])?;
        let count = self.single("collapse", tokens)?;
        let variable = count.variable().map(|id| &self.variables[id.0]);
        let known = count.variable().and_then(|id| self.constants.get(&id).copied());
        match fold(&count).or(known).map(u32::try_from) {
            Some(Ok(loops @ 1..)) => {
                Ok(ClauseKind::Collapse { loops, force: !modifiers.is_empty() })
            }
            None if variable.is_none_or(|variable| variable.constant) => {
                unread(format!("the value of `{}` in `collapse` is not known", spell(tokens)))
            }
            _ => invalid("`collapse` takes a positive constant"),
        }
    }
}

fn after_label<'a>(tokens: Tokens<'a>, label: &str) -> Option<Tokens<'a>> {
    (text_at(tokens, 0) == label && text_at(tokens, 1) == ":").then(|| &tokens[2..])
}

/// The action of a data clause, and the modifiers that it may have.
fn data_action(
    name: &str,
    directive: &DirectiveKind,
) -> Option<(DataAction, &'static [&'static str])> {
    Some(match name {
        "copy" | "pcopy" | "present_or_copy" => {
            (DataAction::Copy, &["always", "alwaysin", "alwaysout", "capture"])
        }
        "copyin" | "pcopyin" | "present_or_copyin" => {
            (DataAction::CopyIn, &["always", "alwaysin", "capture", "readonly"])
        }
        "copyout" | "pcopyout" | "present_or_copyout" => {
            (DataAction::CopyOut, &["always", "alwaysout", "capture", "zero"])
        }
        "create" | "pcreate" | "present_or_create" => (DataAction::Create, &["capture", "zero"]),
        "no_create" => (DataAction::NoCreate, &[]),
        "present" => (DataAction::Present, &[]),
        "delete" => (DataAction::Delete, &[]),
        "deviceptr" => (DataAction::DevicePtr, &[]),
        "attach" => (DataAction::Attach, &[]),
        "detach" => (DataAction::Detach, &[]),
        "device_resident" => (DataAction::DeviceResident, &[]),
        "link" => (DataAction::Link, &[]),
        "use_device" => (DataAction::UseDevice, &[]),
        "self" if *directive == DirectiveKind::Update => (DataAction::UpdateSelf, &[]),
        "host" => (DataAction::UpdateSelf, &[]),
        "device" => (DataAction::UpdateDevice, &[]),
        _ => return None,
    })
}

/// The clauses that have no arguments.
fn flag(name: &str) -> Option<ClauseKind> {
    Some(match name {
        "if_present" => ClauseKind::IfPresent,
        "finalize" => ClauseKind::Finalize,
        "seq" => ClauseKind::Seq,
        "auto" => ClauseKind::Auto,
        "independent" => ClauseKind::Independent,
        "nohost" => ClauseKind::NoHost,
        _ => return None,
    })
}
