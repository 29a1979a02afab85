//! OR-Library's set-cover instances. Rows are goals and columns tests, both numbered from 1, and
//! line breaks mean nothing.

use crate::costs::Amount;
use crate::draft::{Draft, Origin};
use crate::log::Log;
use crate::syntax::text::Text;
use crate::{Fault, FileFault, Format, Goal, ReadError, limits};

/// Gives the layout that the file has.
pub fn read(
    text: &mut Text<'_>,
    format: Format,
    draft: &mut Draft,
    log: &mut Log<'_>,
) -> Result<Format, ReadError> {
    let numbers = numbers(text)?;
    let attempt = |layout: Layout| {
        let mut numbers = Numbers { all: &numbers, used: 0 };
        numbers.instance(layout).map_err(|cause| (numbers.used, cause))
    };
    let chosen = match format {
        Format::OrLibraryScp => attempt(by_row).map(|it| (format, it)),
        Format::OrLibraryRail => attempt(by_column).map(|it| (format, it)),
        _ => match (attempt(by_row), attempt(by_column)) {
            (Ok(scp), Ok(rail)) if scp != rail => return Err(log.refuse(FileFault::BothLayouts)),
            (Ok(scp), _) => Ok((Format::OrLibraryScp, scp)),
            (_, Ok(rail)) => Ok((Format::OrLibraryRail, rail)),
            // The layout that fits for longer is the likelier.
            (Err(scp), Err(rail)) => Err(scp.max(rail)),
        },
    };
    let (format, columns) = chosen.map_err(|(_, cause)| log.refuse(FileFault::OrLibrary(cause)))?;
    let unit = log.options.cost_unit.map(|unit| unit.microseconds());
    let mut covered = foldhash::HashSet::default();
    for (number, (cost, rows)) in (1u64..).zip(columns) {
        let test = draft.test(&number.to_string(), Origin::Written)?;
        draft.set_cost(test, Some(Amount::new(cost as f64, unit)));
        // One by one, since `extend` would reserve room for every repeat.
        for row in rows {
            draft.cover(test, Goal::Number(row))?;
            covered.insert(row);
        }
        log.records += 1;
    }
    if let bare @ 1.. = numbers[0] - covered.len() as u64 {
        log.warn(format!("no column covers {bare} of the rows, which are left out."));
    }
    Ok(format)
}

fn numbers(text: &mut Text<'_>) -> Result<Vec<u64>, ReadError> {
    let mut numbers = Vec::new();
    while text.peek()?.is_some() {
        let length = text.line_length()?;
        let line = text.rest()[..length].split(['#', '`']).next().unwrap_or_default();
        for word in line.split(skerry_reports::plumbing::is_filler).filter(|it| !it.is_empty()) {
            numbers.push(word.parse().map_err(|_| {
                text.broken(Fault::expected("a whole number of 0 or more, as OR-Library has", word))
            })?);
        }
        if numbers.len() > limits::ENTRIES / 4 {
            return Err(ReadError::TooLarge("numbers", limits::ENTRIES / 4));
        }
        text.advance(length);
    }
    Ok(numbers)
}

/// Each column's cost and rows.
type Columns = Vec<(u64, Vec<u64>)>;
type Layout = fn(&mut Numbers<'_>, u64, u64) -> Result<Columns, String>;

/// Every cost, then for each row a count and its columns.
fn by_row(numbers: &mut Numbers<'_>, rows: u64, count: u64) -> Result<Columns, String> {
    let costs = numbers.take(count).ok_or("it ends within the costs")?;
    let mut columns: Columns = costs.iter().map(|&cost| (cost, Vec::new())).collect();
    for row in 1..=rows {
        for column in numbers.list(("row", row), ("column", count))? {
            columns[*column as usize - 1].1.push(row);
        }
    }
    Ok(columns)
}

/// For each column its cost, a count and its rows.
fn by_column(numbers: &mut Numbers<'_>, rows: u64, count: u64) -> Result<Columns, String> {
    let column = |column| {
        let cost = numbers.take(1).ok_or_else(|| format!("it ends before column {column}"))?[0];
        Ok((cost, numbers.list(("column", column), ("row", rows))?.to_vec()))
    };
    (1..=count).map(column).collect()
}

struct Numbers<'a> {
    all: &'a [u64],
    used: usize,
}

impl<'a> Numbers<'a> {
    fn instance(&mut self, layout: Layout) -> Result<Columns, String> {
        let sizes = self.take(2).ok_or("it ends before the numbers of rows and columns")?;
        let columns = layout(self, sizes[0], sizes[1])?;
        match self.all.len() - self.used {
            0 => Ok(columns),
            extra => Err(format!(
                "{extra} more numbers follow its {} rows and {} columns",
                sizes[0], sizes[1]
            )),
        }
    }

    fn take(&mut self, count: u64) -> Option<&'a [u64]> {
        let taken = self.all[self.used..].get(..usize::try_from(count).ok()?);
        self.used = taken.map_or(self.all.len(), |taken| self.used + taken.len());
        taken
    }

    /// A count, and so many numbers from 1 to `most`.
    fn list(
        &mut self,
        (owner, number): (&str, u64),
        (member, most): (&str, u64),
    ) -> Result<&'a [u64], String> {
        let list = self.take(1).and_then(|count| self.take(count[0]));
        let list = list.ok_or_else(|| format!("it ends within {owner} {number}"))?;
        match list.iter().find(|it| !(1..=most).contains(it)) {
            Some(wrong) => Err(format!("{owner} {number} names {member} {wrong}, of 1 to {most}")),
            None => Ok(list),
        }
    }
}
