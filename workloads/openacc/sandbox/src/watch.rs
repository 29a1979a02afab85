//! Follows a program to its end, and gathers what it prints.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid,
};

use crate::undertaker::Undertaker;
use crate::{Command, Limits};

/// How soon a cancellation is seen. Output and the program's end are seen at once.
const GLANCE: Duration = Duration::from_millis(20);

/// How a program came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    TooMuchOutput,
    /// It tried to write past [`Limits::file_bytes`], or past the caller's own limit.
    FileTooLarge,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub end: End,
    /// With `stderr`, at most [`Limits::output_bytes`].
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Runs a command until it ends, passes a limit or is cancelled, then kills its process group.
/// The group is killed too if this process is.
///
/// A program that does not exist is an error of the kind `NotFound`. The group is not the
/// terminal's: Ctrl-C reaches it only through `cancel`, and it cannot read from the terminal.
pub fn run(command: Command, limits: &Limits, cancel: &AtomicBool) -> io::Result<Outcome> {
    let (ended, ending) = io::pipe()?;
    let leader = Undertaker::start("kill -KILL 0", "")?;
    let mut child = command.start(limits, leader.group())?;
    let pid = Pid::from_child(&child);
    let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let mut output = Output {
        pipes: pipes.map(|pipe| pipe.map(File::from)),
        texts: Default::default(),
        room: limits.output_bytes,
        overflowed: false,
    };
    let cut_short = thread::scope(|scope| {
        let waiter = thread::Builder::new().spawn_scoped(scope, move || {
            // Left unreaped, so that its number is still its own when it is killed.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = retry_on_intr(|| waitid(WaitId::Pid(pid), options));
            drop(ending);
        });
        let cut_short = waiter.and_then(|_| follow(&mut output, &ended, limits.time, cancel));
        let _ = kill_process_group(leader.group(), Signal::KILL);
        // It may have left the group.
        let _ = kill_process(pid, Signal::KILL);
        cut_short
    });
    let status = child.wait()?;
    let cut_short = cut_short?;
    // Only what is there already, since a process that left the group may hold a pipe open.
    while !output.overflowed && output.gather(None, Duration::ZERO)? == Event::Output {}
    let end = match (cut_short, status.code()) {
        (Some(end), _) => end,
        _ if output.overflowed => End::TooMuchOutput,
        (None, Some(code)) => End::Exited(code),
        (None, None) if status.signal() == Some(Signal::XFSZ.as_raw()) => End::FileTooLarge,
        (None, None) => End::Signalled(status.signal().unwrap_or_default()),
    };
    let [stdout, stderr] = output.texts;
    Ok(Outcome { end, stdout, stderr })
}

/// Gathers output until the program ends, or until there is a reason to end it.
fn follow(
    output: &mut Output,
    ended: &PipeReader,
    time: Duration,
    cancel: &AtomicBool,
) -> io::Result<Option<End>> {
    let start = Instant::now();
    loop {
        let left = time.saturating_sub(start.elapsed());
        if output.gather(Some(ended), left.min(GLANCE))? == Event::Ended {
            return Ok(None);
        } else if cancel.load(Ordering::Relaxed) {
            return Ok(Some(End::Cancelled));
        } else if output.overflowed {
            return Ok(Some(End::TooMuchOutput));
        } else if left.is_zero() {
            return Ok(Some(End::TimedOut));
        }
    }
}

#[derive(PartialEq)]
enum Event {
    Nothing,
    Output,
    Ended,
}

/// Standard output and standard error.
struct Output {
    /// Each until its end.
    pipes: [Option<File>; 2],
    texts: [Vec<u8>; 2],
    room: u64,
    overflowed: bool,
}

impl Output {
    /// Waits for something to happen, and reads once from each pipe that is ready.
    fn gather(&mut self, ended: Option<&PipeReader>, patience: Duration) -> io::Result<Event> {
        let [stdout, stderr] = self.pipes.each_ref().map(|pipe| pipe.as_ref().map(File::as_fd));
        let sources = [stdout, stderr, ended.map(PipeReader::as_fd)];
        let mut polled: Vec<_> =
            sources.iter().flatten().map(|source| PollFd::new(source, PollFlags::IN)).collect();
        let patience = Timespec::try_from(patience).map_err(io::Error::other)?;
        match poll(&mut polled, Some(&patience)) {
            Err(Errno::INTR) => return self.gather(ended, Duration::ZERO),
            other => other?,
        };
        let mut answers = polled.iter().map(|source| !source.revents().is_empty());
        let ready = sources.map(|source| source.is_some() && answers.next() == Some(true));
        for stream in (0..2).filter(|&stream| ready[stream]) {
            self.read(stream)?;
        }
        Ok(match ready {
            [_, _, true] => Event::Ended,
            [false, false, false] => Event::Nothing,
            _ => Event::Output,
        })
    }

    fn read(&mut self, stream: usize) -> io::Result<()> {
        let Some(pipe) = &mut self.pipes[stream] else { return Ok(()) };
        let mut buffer = [0; 1 << 16];
        let length = pipe.read(&mut buffer)?;
        if length == 0 {
            self.pipes[stream] = None;
        }
        let kept = self.room.min(length as u64);
        self.texts[stream].extend_from_slice(&buffer[..kept as usize]);
        self.room -= kept;
        self.overflowed |= kept < length as u64;
        Ok(())
    }
}
