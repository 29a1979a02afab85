//! Turns reports into sequences of word ids.
