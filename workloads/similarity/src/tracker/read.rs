//! The `read` stage: inputs become filtered, ordered, tokenised reports.

use std::io::{self, Read};

use jiff::Timestamp;
use skerry_api::{BlobReader, Context, Failure, NamedBlob};
use skerry_reports::{ReadError, Report, Source};
use skerry_text::{Draft, Tokeniser};

use super::{Account, Counts, Texts, Tracker};
use crate::job::{Filter, Products, Reading};
use crate::wording::counted;

/// All that is held of a report while the rest are read.
struct Digest {
    created: Option<Timestamp>,
    /// Only if the filter looks at it.
    product: Option<String>,
    /// Only if the filter admits the report.
    content: Option<Content>,
}

struct Content {
    id: String,
    title: String,
    draft: Draft,
}

/// Reads a job's inputs on all the device's threads.
pub fn read(
    inputs: &[NamedBlob],
    reading: &Reading,
    context: Context<'_>,
) -> Result<Tracker, Failure> {
    let Reading { options, filter, text } = reading;
    let tokeniser = Tokeniser::new(text);
    let digest = |report: Report| {
        let Report { id, title, description, created, product, .. } = report;
        let admitted = filter.admits_product(product.as_deref()) && filter.admits_date(created);
        let content =
            admitted.then(|| Content { draft: tokeniser.draft(&title, &description), id, title });
        Digest { created, product: product.filter(|_| filter.uses_products()), content }
    };
    let sources: Vec<_> = inputs.iter().map(|input| source(input, context)).collect();
    let read = skerry_reports::read(&sources, options, digest);
    // A decoder may have reported the cancellation as damage to its file.
    context.check_cancel()?;
    let (mut digests, summary) = read.map_err(|error| match error {
        ReadError::Io(error) => error.into(),
        other => Failure::Input(other.to_string()),
    })?;

    let mut warnings = summary.warnings.clone();
    warnings.extend(review(filter, &digests)?);
    let read = digests.len() as u64;
    digests.retain(|digest| digest.content.is_some());
    // The sort is stable, so input order settles ties.
    digests.sort_by_key(|digest| (digest.created.is_none(), digest.created));
    digests.truncate(filter.first.unwrap_or(usize::MAX));
    let scored = digests.len() as u64;
    let undated = digests.iter().filter(|digest| digest.created.is_none()).count() as u64;

    let (mut ids, mut titles) = (Texts::default(), Texts::default());
    let mut drafts = Vec::with_capacity(digests.len());
    for content in digests.into_iter().filter_map(|digest| digest.content) {
        ids.push(&content.id);
        titles.push(&content.title);
        drafts.push(content.draft);
    }
    let tokenised = tokeniser.finish(drafts);
    let account = Account {
        counts: Counts { read, filtered_out: read - scored, scored, undated },
        read: summary,
        text: tokenised.statistics,
        warnings,
    };
    Ok(Tracker { words: tokenised.words, offsets: tokenised.offsets, ids, titles, account })
}

/// Warnings about what the filter did, or a failure if it left nothing.
fn review(filter: &Filter, digests: &[Digest]) -> Result<Vec<String>, Failure> {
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
        Ok(Box::new(Cancellable(BlobReader::new(context.blocks, &input.blob), context)))
    };
    Source { name: input.name.clone(), open: Box::new(open) }
}

/// An input that ends with an error once the task is no longer wanted.
struct Cancellable<'a>(BlobReader<'a>, Context<'a>);

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check_cancel()?;
        self.0.read(buffer)
    }
}
