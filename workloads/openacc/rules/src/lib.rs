//! The static rules, one to a file.
