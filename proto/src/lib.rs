//! Skerry's gRPC packages, and what both ends of a connection must agree on.

mod access;
mod address;
mod backoff;
mod convert;
mod credentials;
mod dial;
mod link;
mod packed;
pub mod tls;
pub mod tuning;

pub use access::{Access, AccessError, AccessKeys, SecretFile};
pub use address::{Address, AddressError};
pub use backoff::Backoff;
pub use convert::{Malformed, clip};
pub use credentials::{Credentials, Role, Token, TokenError, VERSION, VERSION_KEY};
pub use dial::{ConnectError, TLS_REQUIRED, refusal};
pub use link::{Connection, Link, LinkError, explain, may_pass};
pub use packed::{CHUNK_BYTES, Compression, Damaged, Packed, chunks};
pub use tuning::Keepalive;

/// A device keeps the indexes of so many jobs, and the scheduler counts on that.
pub const JOBS_KEPT: usize = 4;

/// The public package, `skerry.v1`.
pub mod v1 {
    tonic::include_proto!("skerry.v1");

    /// The package as an encoded `FileDescriptorSet`.
    pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/v1.bin"));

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

    /// The package as an encoded `FileDescriptorSet`.
    pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/internal.bin"));
}
