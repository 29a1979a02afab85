//! Checks one OpenACC program: preprocesses, analyses, builds, runs and reports.
