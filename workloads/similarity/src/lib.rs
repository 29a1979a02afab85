//! The job that scores every report against every other.
