//! Skerry's gRPC packages.
