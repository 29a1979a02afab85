//! Skerry's coordinator and command line.
