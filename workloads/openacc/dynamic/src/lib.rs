//! The dynamic checks: the instrumenter, the run-time that it calls, and what a run reports.
