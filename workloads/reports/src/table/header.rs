//! Matches a table's columns to the fields of a report, and reads rows by them.

use std::borrow::Cow;

use super::row::{self, Cell};
use crate::Fault;
use crate::entry::{Doubt, Entry, Tracker, Traits, whole};
use crate::error::quoted;
use crate::fields::{Choices, Field, Mapping, normal};
use crate::ids::{self, Quoted};

pub struct Header {
    pub separator: u8,
    pub names: Vec<String>,
    /// For each field, its columns. Jira repeats a column for each value.
    columns: [Vec<usize>; Field::COUNT],
    pub traits: Traits,
    /// A column that may take the id's place, until the first row has settled that.
    quoted_id: Option<(Quoted, usize)>,
}

impl Header {
    /// Takes any row as a header. `is_usable` says whether it is one.
    pub fn new(line: &str, separator: u8, mapping: &Mapping) -> Option<Self> {
        let cells = row::cells(line, separator)?;
        let names: Vec<String> = cells.iter().map(|cell| cell.text().into_owned()).collect();
        let (mut traits, mut best, mut buffer) =
            (Traits::default(), Choices::default(), String::new());
        let mut candidates = Vec::new();
        for (column, name) in names.iter().enumerate() {
            let name = normal(name, &mut buffer);
            traits.tracker = traits.tracker.or(Tracker::that_uses(name));
            for (field, rank) in mapping.fields(name) {
                traits.note(field, rank);
                best.offer(field, rank, ());
                candidates.push((field, rank, column));
            }
        }
        let mut columns: [Vec<usize>; Field::COUNT] = Default::default();
        for (field, rank, column) in candidates {
            if best.get(field) == Some(&(rank, ())) {
                columns[field as usize].push(column);
            }
        }
        let quoted = |(column, name): (usize, &String)| {
            Some((Quoted::named(normal(name, &mut buffer))?, column))
        };
        let quoted_id = names.iter().enumerate().filter_map(quoted).min();
        Some(Self { separator, names, columns, traits, quoted_id })
    }

    /// Chooses between `id` and `iid`, `number` or `key`, for the whole table, by its first row.
    pub fn settle_id(&mut self, first_row: &str) {
        let Some((quoted, column)) = self.quoted_id.take() else { return };
        let Some(&id_column) = self.columns[Field::Id as usize].first() else { return };
        let cells = row::cells(first_row, self.separator).unwrap_or_default();
        let text = |column: usize| cells.get(column).map(|cell| cell.text()).unwrap_or_default();
        let id = text(id_column);
        if !self.traits.mapped.contains(Field::Id)
            && ids::may_be_internal(normal(&self.names[id_column], &mut String::new()))
            && quoted.beats(&text(column), &id, ids::is_digits(&id), self.traits.tracker)
        {
            self.columns[Field::Id as usize] = vec![column];
        }
        if quoted == Quoted::Iid && self.columns[Field::Id as usize] == [column] {
            self.traits.tracker = self.traits.tracker.or(Some(Tracker::GitLab));
        }
    }

    pub fn is_usable(&self) -> bool {
        self.traits.present.contains(Field::Id) && self.traits.present.has_text()
    }

    pub fn parse<'a>(&'a self, text: &'a str) -> Result<Entry<'a>, Fault> {
        let text = text.strip_suffix('\n').unwrap_or(text);
        let cells = row::cells(text, self.separator).unwrap_or_default();
        let mut entry = Entry::default();
        entry.traits = Traits { doubt: self.check_width(&cells)?, ..self.traits };
        for field in Field::all() {
            let mut filled = self.columns[field as usize].iter().filter_map(|&column| {
                cells.get(column).filter(|cell| !cell.is_empty()).map(|cell| (column, cell.text()))
            });
            match field {
                Field::Component => {
                    entry.set_all(field, &filled.map(|it| it.1).collect::<Vec<_>>())
                }
                Field::DuplicateOf => filled.for_each(|(_, list)| entry.add_duplicates(&list)),
                _ => match (field, filled.next()) {
                    (_, None) => {}
                    (Field::Id, Some((_, Cow::Borrowed(id)))) => entry.set(field, whole(id)),
                    (Field::Created, Some((column, date))) => {
                        entry.created_name = self.names[column].as_str().into();
                        entry.set(field, date);
                    }
                    (_, Some((_, text))) => entry.set(field, text),
                },
            }
        }
        if is_totals(&entry, cells[0]) {
            return Err(Fault::Totals(quoted(text)));
        }
        if self.holds_rows(text, entry.get(Field::Id)) {
            entry.traits.doubt = Some(Doubt::RowsInCell);
        }
        Ok(entry)
    }

    /// Some programs leave off the empty cells at the end of a row. That is allowed if the id and
    /// the text are there: otherwise it is more likely the stray half of a row.
    fn check_width(&self, cells: &[Cell<'_>]) -> Result<Option<Doubt>, Fault> {
        let named = self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let vital = [Field::Id, Field::Title, Field::Description];
        let mut vital = vital.iter().filter_map(|&field| self.columns[field as usize].first());
        if vital.all(|&column| column < cells.len())
            && cells.iter().skip(self.names.len()).all(|cell| cell.is_empty())
        {
            return Ok((cells.len() < named).then_some(Doubt::ShortRow));
        }
        Err(Fault::CellCount { found: cells.len(), expected: self.names.len() })
    }

    /// Two stray quotes in one column make valid CSV, with the rows between them in one cell. The
    /// sign of it is that each line is as wide as the header and has an id like the first's.
    fn holds_rows(&self, text: &str, id: &str) -> bool {
        let shape = |id: &str| (id.contains(char::is_numeric), id.replace(char::is_numeric, ""));
        let is_row = |line: &str| {
            let cells = || line.split(char::from(self.separator));
            let other = cells().nth(self.columns[Field::Id as usize][0]).unwrap_or_default();
            cells().count() >= self.names.len()
                && shape(other.trim_matches([' ', '"'])) == shape(id)
        };
        text.contains('\n') && text.lines().all(is_row)
    }
}

/// A spreadsheet's last row may hold a label and sums, which would pass for a report.
fn is_totals(entry: &Entry<'_>, first: Cell<'_>) -> bool {
    let label = first.text();
    let is_label = |text: &str| {
        let text = text.trim_end_matches(':');
        ["total", "totals", "grand total", "sum"].iter().any(|it| text.eq_ignore_ascii_case(it))
    };
    let says_nothing = |field| entry.get(field).is_empty() || entry.get(field) == label;
    is_label(&label)
        && [Field::Title, Field::Description, Field::Created].into_iter().all(says_nothing)
}
