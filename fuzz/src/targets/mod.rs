//! The one list of targets.

mod access;
mod blocks;
mod builds;
mod embeddings;
mod headers;
mod import;
mod index;
mod jobs;
mod programs;
mod reports;
mod selection;
mod state;
mod suites;
mod text;
mod values;

use crate::Target;

pub const TARGETS: &[Target] = &[
    reports::REPORTS,
    reports::JSON,
    text::ENCODINGS,
    text::WORDS,
    values::DATES,
    values::AMOUNTS,
    suites::SUITES,
    suites::COVERAGE_DB,
    embeddings::EMBEDDINGS,
    jobs::JOB_FILE,
    jobs::JOBS,
    jobs::PATTERNS,
    blocks::BLOCKS,
    blocks::ISLANDS,
    programs::PROGRAMS,
    programs::COMMENTS,
    builds::COMPILE_COMMANDS,
    builds::EVENTS,
    selection::SELECTION,
    selection::TEST_LISTS,
    index::INDEX,
    index::QUERIES,
    state::STATE,
    access::ACCESS,
    import::IMPORT,
    headers::HEADERS,
];
