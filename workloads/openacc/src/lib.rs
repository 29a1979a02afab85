//! The job that checks many OpenACC programs and inputs across the workers.
