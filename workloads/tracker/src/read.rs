//! Inputs become filtered, ordered, tokenised reports.

use std::io::{self, Read};

use jiff::Timestamp;
use skerry_api::wording::counted;
use skerry_api::{Context, Failure, NamedBlob};
use skerry_reports::{ReadError, Report, Source};
use skerry_text::{Draft, Tokenised, Tokeniser};

use crate::filter::Products;
use crate::{Account, Counts, Filter, Reading};

/// The reports that the filter admits, in time order: by `created`, undated ones last, and then by
/// input order.
pub struct Reports<T> {
    pub tokenised: Tokenised,
    /// What the caller kept of each.
    pub kept: Vec<T>,
    /// Each one's place among all the reports that were read, in input order.
    pub positions: Vec<u32>,
    pub account: Account,
}

/// All that is held of a report while the rest are read.
struct Digest<T> {
    created: Option<Timestamp>,
    /// Only if the filter looks at it.
    product: Option<String>,
    /// Only if the filter admits the report.
    content: Option<(Draft, T)>,
}

/// Reads a job's inputs on all the device's threads.
///
/// `keep` is called for each report that the filter admits, in any order. It drafts the report's
/// words, as a rule by `tokeniser.draft(&report.title, &report.description)`, and keeps what else
/// the job needs.
pub fn read<T: Send>(
    inputs: &[NamedBlob],
    reading: &Reading,
    context: Context<'_>,
    keep: impl Fn(Report, &Tokeniser) -> (Draft, T) + Sync,
) -> Result<Reports<T>, Failure> {
    let Reading { options, filter, text } = reading;
    let tokeniser = Tokeniser::new(text);
    let digest = |report: Report| {
        let (created, product) = (report.created, report.product.as_deref());
        let admitted = filter.admits_product(product) && filter.admits_date(created);
        let product = product.filter(|_| filter.uses_products()).map(str::to_owned);
        Digest { created, product, content: admitted.then(|| keep(report, &tokeniser)) }
    };
    let sources: Vec<_> = inputs.iter().map(|input| source(input, context)).collect();
    let read = skerry_reports::read(&sources, options, digest);
    // A decoder may have reported the cancellation as damage to its file.
    context.check_cancel()?;
    let (digests, summary) = read.map_err(|error| match error {
        ReadError::Io(error) => error.into(),
        other => Failure::Input(other.to_string()),
    })?;

    let mut warnings = summary.warnings.clone();
    warnings.extend(review(filter, &digests)?);
    let read = digests.len() as u64;
    let admitted = (0..).zip(&digests).filter(|(_, digest)| digest.content.is_some());
    let mut order: Vec<_> =
        admitted.map(|(at, it)| (it.created.is_none(), it.created, at)).collect();
    order.sort_unstable();
    order.truncate(filter.first.unwrap_or(usize::MAX));
    let scored = order.len() as u64;
    let undated = order.iter().filter(|(undated, ..)| *undated).count() as u64;
    let positions: Vec<u32> = order.into_iter().map(|(.., position)| position).collect();

    let (drafts, kept) = {
        let mut digests = digests;
        positions.iter().filter_map(|&at| digests[at as usize].content.take()).unzip()
    };
    let tokenised = tokeniser.finish(drafts);
    let account = Account {
        counts: Counts { read, filtered_out: read - scored, scored, undated },
        read: summary,
        text: tokenised.statistics.clone(),
        warnings,
    };
    Ok(Reports { tokenised, kept, positions, account })
}

/// Whether [`read`] can have given so many bytes of ids for so many reports.
pub fn ids_fit(reports: u32, bytes: u64) -> bool {
    bytes <= u64::from(reports) * skerry_reports::ID_BYTES as u64
}

/// Warnings about what the filter did, or a failure if it left nothing.
fn review<T>(filter: &Filter, digests: &[Digest<T>]) -> Result<Vec<String>, Failure> {
    let mut products = Products::new();
    for product in digests.iter().filter_map(|digest| digest.product.as_deref()) {
        *products.entry(product).or_default() += 1;
    }
    let of_products = digests.iter().filter(|d| filter.admits_product(d.product.as_deref()));
    let dates: Vec<_> = of_products.map(|digest| digest.created).collect();
    if !digests.is_empty() && digests.iter().all(|digest| digest.content.is_none()) {
        return Err(Failure::Input(filter.nothing_left(&products, &dates)));
    }
    let mut warnings = filter.unmatched(&products);
    let undated = dates.iter().filter(|date| date.is_none()).count() as u64;
    if filter.uses_dates() && undated > 0 {
        warnings.push(format!("The date filter left out {}.", counted(undated, "undated report")));
    }
    Ok(warnings)
}

fn source<'a>(input: &'a NamedBlob, context: Context<'a>) -> Source<'a> {
    let open = move || -> io::Result<Box<dyn Read + Send + 'a>> {
        Ok(Box::new(context.reader(&input.blob)))
    };
    Source { name: input.name.clone(), open: Box::new(open) }
}
