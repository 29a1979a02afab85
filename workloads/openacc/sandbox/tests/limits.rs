//! Each limit, against a program that passes it.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use skerry_openacc_sandbox::{Command, End, Limits, Outcome, Scratch, conceal_self, run};

const AMPLE: Limits = Limits {
    time: Duration::from_secs(600),
    memory_bytes: u64::MAX,
    output_bytes: 1 << 20,
    file_bytes: u64::MAX,
};

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

fn outcome(command: Command, limits: Limits) -> Outcome {
    run(command, &limits, &AtomicBool::new(false)).unwrap()
}

fn printed(outcome: &Outcome) -> &str {
    str::from_utf8(&outcome.stdout).unwrap().trim()
}

fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn gives_the_status_and_both_outputs() {
    let mut command = shell(r#"head -n 1; printf %s "$0" >&2; exit 7"#);
    command.arg("$(a) 'b' *").stdin(File::open("Cargo.toml").unwrap());
    let (stdout, stderr) = (b"[package]\n".to_vec(), b"$(a) 'b' *".to_vec());
    assert_eq!(outcome(command, AMPLE), Outcome { end: End::Exited(7), stdout, stderr });
    assert_eq!(outcome(shell("kill -SEGV $$"), AMPLE).end, End::Signalled(11));
}

#[test]
fn a_missing_program_is_an_error() {
    let mut off_the_path = Command::new("sh");
    off_the_path.env("PATH", "/nowhere");
    for command in [off_the_path, Command::new("./Cargo.toml")] {
        let error = run(command, &AMPLE, &AtomicBool::new(false)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotFound);
    }
}

#[test]
fn time_and_cancellation_end_even_a_program_that_closed_its_outputs() {
    let silent = || shell("exec >&- 2>&-; sleep 600");
    let brief = Limits { time: Duration::from_millis(50), ..AMPLE };
    assert_eq!(outcome(silent(), brief).end, End::TimedOut);
    assert_eq!(run(silent(), &AMPLE, &AtomicBool::new(true)).unwrap().end, End::Cancelled);
    assert_eq!(outcome(shell(":"), Limits { time: Duration::MAX, ..AMPLE }).end, End::Exited(0));
}

#[test]
fn output_is_cut_at_its_limit() {
    let flood = outcome(shell("yes & yes >&2"), AMPLE);
    assert_eq!((flood.end, flood.stdout.len() + flood.stderr.len()), (End::TooMuchOutput, 1 << 20));
    let end = |output_bytes| outcome(shell("echo 123"), Limits { output_bytes, ..AMPLE }).end;
    assert_eq!((end(3), end(4)), (End::TooMuchOutput, End::Exited(0)));
}

#[test]
fn memory_and_files_are_limited() {
    let greedy = || shell("dd if=/dev/zero of=/dev/null bs=64M count=1");
    assert_eq!(outcome(greedy(), AMPLE).end, End::Exited(0));
    assert_eq!(outcome(greedy(), Limits { memory_bytes: 32 << 20, ..AMPLE }).end, End::Exited(1));

    let mut writer = shell("head -c 100000 /dev/zero > big; wc -c < big; rm big");
    writer.current_dir(env!("CARGO_TARGET_TMPDIR"));
    assert_eq!(printed(&outcome(writer, Limits { file_bytes: 4096, ..AMPLE })), "4096");
}

#[test]
fn a_stray_child_is_killed() {
    let parent = outcome(shell("sleep 600 & echo $!"), AMPLE);
    assert_eq!(parent.end, End::Exited(0));
    let dies = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(5));
        !is_alive(printed(&parent))
    });
    assert!(dies);
}

#[test]
fn a_child_that_leaves_the_group_with_a_pipe_is_not_waited_for() {
    // The substitution ends once the child is in its own session. It keeps standard error.
    let parent = outcome(shell("echo $(setsid sh -c 'echo $$; exec sleep 600 >&-' &)"), AMPLE);
    assert!(parent.end == End::Exited(0) && is_alive(printed(&parent)));
    kill_process(Pid::from_raw(printed(&parent).parse().unwrap()).unwrap(), Signal::KILL).unwrap();
}

#[test]
fn a_scratch_folder_is_private_and_goes_even_if_it_was_locked() {
    let scratch = Scratch::new_in(env!("CARGO_TARGET_TMPDIR").as_ref()).unwrap();
    let path = scratch.path().to_owned();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    let mut locker = shell("mkdir -p a/b && echo > a/b/c && chmod 0 a/b a .");
    locker.current_dir(&path);
    assert_eq!(outcome(locker, AMPLE).end, End::Exited(0));
    drop(scratch);
    assert!(!path.exists());
}

#[test]
fn the_program_has_only_the_environment_and_files_that_it_is_given() {
    let inheritable = rustix::io::dup(File::open("Cargo.toml").unwrap()).unwrap();
    let sees_it = || printed(&outcome(shell("ls -l /proc/$$/fd"), AMPLE)).contains("Cargo.toml");
    assert!(sees_it());
    conceal_self().unwrap();
    assert!(!sees_it());
    drop(inheritable);

    let mut command = Command::new("/usr/bin/env");
    command.env_clear().env("GIVEN", "1");
    let environment = outcome(command, AMPLE);
    let from_the_shell = |line: &&str| line.starts_with("PWD=") || line.starts_with("SHLVL=");
    assert!(printed(&environment).lines().filter(|it| !from_the_shell(it)).eq(["GIVEN=1"]));
}
