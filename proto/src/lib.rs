//! Skerry's gRPC packages, and what both ends of a connection must agree on.

mod convert;
mod credentials;
mod link;
mod packed;

pub use convert::{Malformed, clip};
pub use credentials::{Credentials, Gate, Token, TokenError, VERSION};
pub use link::{AddressError, Connection, Keepalive, Link, explain, server};
pub use packed::{CHUNK_BYTES, Compression, Damaged, Packed, chunks};

/// The public package, `skerry.v1`.
pub mod v1 {
    tonic::include_proto!("skerry.v1");

    impl JobState {
        /// Whether the job can change no more.
        pub fn has_ended(self) -> bool {
            matches!(self, Self::Done | Self::Refused | Self::Failed | Self::Cancelled)
        }
    }
}

/// The workers' package, `skerry.internal`.
pub mod internal {
    tonic::include_proto!("skerry.internal");
}
