//! The limits past which an input is refused. `docs/inputs.md` states them.

/// The text of one record. A Bugzilla bug carries its attachments, so this is generous.
pub const RECORD_BYTES: usize = 256 << 20;
/// Levels of JSON arrays and objects within one record.
pub const NESTING: usize = 256;
pub const ID_BYTES: usize = 1024;
pub const COLUMNS: usize = 65_536;
/// Lines that may stand above a table's header.
pub const TITLE_LINES: usize = 100;
/// Bad records that one job may skip. The summary lists them all.
pub const SKIPPED: usize = 100_000;
/// Layers of compression: a `.gz` file is sometimes compressed again on its way.
pub const COMPRESSION_LAYERS: usize = 3;
/// How many times its size an archive may unpack to. One layer of gzip cannot pass 1,032.
pub const EXPANSION: u64 = 10_000;
/// What any archive may unpack to. It is above [`RECORD_BYTES`], whose message says more.
pub const FREE_EXPANSION_BYTES: u64 = 512 << 20;
