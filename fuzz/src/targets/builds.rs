//! What builds and runs leave: compile commands with their response files, gcc's messages and events.

use std::fs;

use skerry_openacc_check::{Database, error_in};
use skerry_openacc_dynamic::read_events;

use crate::input::{as_file, files, text};
use crate::{Target, seeds};

pub const COMPILE_COMMANDS: Target = Target {
    name: "compile-commands",
    run: commands,
    seeds: || seeds::written("compile-commands"),
};

/// A database, the response file `flags` beside it, and what gcc said.
fn commands(bytes: &[u8]) -> bool {
    let [database, flags, said] = files(bytes);
    text(said).lines().for_each(|line| _ = error_in(line));
    as_file("compile_commands.json", database, |path| {
        fs::write(path.with_file_name("flags"), flags).unwrap();
        Database::open(path).and_then(|database| database.all()).is_ok()
    })
}

pub const EVENTS: Target =
    Target { name: "events", run: events, seeds: || seeds::written("events") };

fn events(bytes: &[u8]) -> bool {
    as_file("program-7.events", bytes, read_events).is_ok_and(|run| run.finished)
}
