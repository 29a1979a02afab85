//! Gives libFuzzer the target that `SKERRY_FUZZ_TARGET` names, or lists them. `fuzz/run` starts it.

#![no_main]

use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::{env, fs, panic};

use skerry_fuzz::{TARGETS, Target};

static TARGET: OnceLock<&Target> = OnceLock::new();
/// The place and the message of the first panic in this execution.
static PANIC: Mutex<Option<(String, String)>> = Mutex::new(None);

fn prepare() {
    let name = env::var("SKERRY_FUZZ_TARGET").unwrap_or_default();
    let Some(target) = TARGETS.iter().find(|target| target.name == name) else {
        TARGETS.iter().for_each(|target| println!("{}", target.name));
        std::process::exit(if name.is_empty() { 0 } else { 2 });
    };
    TARGET.get_or_init(|| target);
    // Coverage is steadier on one thread.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    for (at, seed) in (target.seeds)().iter().enumerate() {
        fs::write(format!("corpus/seed-{at}"), seed).unwrap();
    }
    // libFuzzer's own hook would end the run, even at a panic that Skerry catches in a library.
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|at| format!("{}-{}", at.file(), at.line()));
        let place = place.unwrap_or_default().replace('/', "-");
        PANIC.lock().unwrap().get_or_insert((place, panic.to_string()));
    }));
}

/// Keeps the shortest input for each place that panics, and goes on.
fn run(bytes: &[u8]) -> libfuzzer_sys::Corpus {
    let outcome = panic::catch_unwind(|| (TARGET.wait().run)(bytes));
    let panic = PANIC.lock().unwrap().take();
    let Some((place, message)) = panic.filter(|_| outcome.is_err()) else {
        return libfuzzer_sys::Corpus::Keep;
    };
    let path = Path::new("found").join(format!("panic-{place}"));
    let known = path.metadata().map(|file| file.len());
    if known.is_err() {
        eprintln!("{message}");
    }
    if known.is_err() || known.is_ok_and(|known| known > bytes.len() as u64) {
        fs::write(path, bytes).unwrap();
    }
    libfuzzer_sys::Corpus::Reject
}

libfuzzer_sys::fuzz_target!(init: prepare(), |bytes: &[u8]| -> libfuzzer_sys::Corpus { run(bytes) });
