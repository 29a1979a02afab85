//! Tables whose cells name goals or faults, or give costs. A test may have many rows.

use super::csv::{CostColumn, Header, is_totals};
use super::csv_matrix::mark;
use crate::columns::Column;
use crate::costs::Amount;
use crate::draft::{Draft, Origin};
use crate::error::quoted;
use crate::log::{Log, Role};
use crate::syntax::table::{Table, check_width};
use crate::{Fault, Goal, ReadError};

#[derive(Default)]
pub struct List {
    /// `None` if there is no header, and every cell after the first is a goal.
    width: Option<usize>,
    test: usize,
    cost: Option<CostColumn>,
    /// Columns, and whether a cell may hold several names.
    goals: Vec<(usize, bool)>,
    faults: Vec<(usize, bool)>,
    /// The file that the row's goals are in.
    file: Option<usize>,
    hits: Option<(usize, String)>,
}

impl List {
    pub fn new(header: &Header, test: usize, cost: Option<CostColumn>, role: Role) -> Self {
        let all = |singular: &[Column], plural: Column| {
            let columns =
                header.columns.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?)));
            let wanted = columns.filter(|(_, it)| singular.contains(it) || *it == plural);
            wanted.map(|(at, column)| (at, column == plural)).collect::<Vec<_>>()
        };
        let mut list = Self { width: Some(header.names.len()), test, cost, ..Self::default() };
        if role == Role::Coverage {
            list.goals = all(&[Column::Goal, Column::Line], Column::Goals);
            list.file = header.find(Column::File);
            if list.goals.is_empty() {
                list.goals.extend(list.file.take().map(|file| (file, false)));
            }
        }
        if role != Role::Costs {
            list.faults = all(&[Column::Fault], Column::Faults);
            list.hits = header.find(Column::Hits).map(|at| (at, quoted(&header.names[at])));
        }
        list
    }

    pub fn of_costs(cost: CostColumn) -> Self {
        Self { width: Some(2), cost: Some(cost), ..Self::default() }
    }

    pub fn ragged() -> Self {
        Self::default()
    }

    pub fn has(&self, role: Role) -> bool {
        match role {
            Role::Coverage => !self.goals.is_empty(),
            Role::Faults => !self.faults.is_empty(),
            _ => self.cost.is_some(),
        }
    }

    pub fn read(
        &self,
        mut table: Table<'_, '_>,
        draft: &mut Draft,
        log: &mut Log<'_>,
    ) -> Result<(), ReadError> {
        let mut cells = Vec::new();
        while let Some(place) = table.next_row(&mut cells, log)? {
            let cell = |column: usize| cells.get(column).map_or("", String::as_str);
            let goals = || self.goals.iter().map(|&(column, _)| cell(column));
            let has_no_goal = goals().all(str::is_empty);
            let has_file = self.file.is_some_and(|file| !cell(file).is_empty());
            // A spreadsheet also sums a column of goals, if they are numbers.
            let may_be_sums = has_no_goal
                || !has_file
                    && table.is_finished()
                    && !draft.knows(cell(self.test))
                    && goals().all(|goal| goal.parse::<f64>().is_ok());
            if may_be_sums && is_totals(cell(self.test), log) {
                continue;
            } else if has_file && has_no_goal {
                log.warn("Rows that name a file and no line cover nothing.");
            }
            let (cost, is_hit) = match self.check(&cells, draft) {
                Ok(checked) => checked,
                Err(fault) => {
                    log.bad(place, fault)?;
                    continue;
                }
            };
            let test = draft.test(cell(self.test), Origin::Written)?;
            draft.set_cost(test, cost);
            let named = |columns: &[(usize, bool)]| -> Vec<&str> {
                let columns = columns.iter().filter(|_| is_hit);
                columns.flat_map(|&(column, is_plural)| names(cell(column), is_plural)).collect()
            };
            let rest = cells[1..].iter().filter(|it| self.width.is_none() && !it.is_empty());
            for name in named(&self.goals).into_iter().chain(rest.map(String::as_str)) {
                let goal = match self.file.map(cell).filter(|file| !file.is_empty()) {
                    Some(file) => match Goal::named(name) {
                        Goal::Number(line @ ..=0xffff_ffff) => {
                            Goal::Line { file: draft.file(file), line: line as u32 }
                        }
                        _ => Goal::Named(format!("{file}:{name}").into()),
                    },
                    None => Goal::named(name),
                };
                draft.cover(test, goal)?;
            }
            named(&self.faults)
                .into_iter()
                .try_for_each(|it| draft.catch(test, Goal::named(it)))?;
        }
        Ok(())
    }

    /// The row's cost, and whether its goals and faults count.
    fn check(&self, cells: &[String], draft: &Draft) -> Result<(Option<Amount>, bool), Fault> {
        if let Some(width) = self.width {
            check_width(cells, 2.max(self.test + 1), width)?;
        }
        if cells[self.test].is_empty() {
            return Err(Fault::NoName("test"));
        }
        let cost = self.cost.map_or(Ok(None), |column| column.read(cells))?;
        draft.check_cost(&cells[self.test], cost)?;
        let Some((column, name)) = &self.hits else { return Ok((cost, true)) };
        let value = cells.get(*column).map_or("", String::as_str);
        let not_a_mark = || Fault::NotAMark { value: quoted(value), column: name.clone() };
        Ok((cost, mark(value).ok_or_else(not_a_mark)?))
    }
}

/// Splits `3;17`, `[3, 17]`, `['a', 'b']` or `g3 g17`, but not `log in`.
fn names(cell: &str, is_plural: bool) -> Vec<&str> {
    if !is_plural {
        return Vec::from_iter((!cell.is_empty()).then_some(cell));
    }
    let list = cell.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(cell);
    let mut names = Vec::new();
    for part in list.split([';', ',', '|', '\n']).map(|part| part.trim().trim_matches(['\'', '"']))
    {
        if part.split_whitespace().all(|word| word.contains(|it: char| it.is_ascii_digit())) {
            names.extend(part.split_whitespace());
        } else {
            names.push(part);
        }
    }
    names
}
