//! What Ctrl-C and SIGTERM mean to both binaries.

use std::io;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

/// Catches Ctrl-C and SIGTERM from now on. The future gives the number of the first to arrive.
pub fn stop_signal() -> io::Result<impl Future<Output = u8> + Send + 'static> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        let kind = tokio::select! {
            _ = interrupt.recv() => SignalKind::interrupt(),
            _ = terminate.recv() => SignalKind::terminate(),
        };
        kind.as_raw_value() as u8
    })
}

/// Catches both, for `worker run`. The first future completes on Ctrl-C or a second SIGTERM, and
/// the other on the first SIGTERM, provided that the first is being awaited.
pub fn stop_and_drain() -> io::Result<(impl Future, impl Future)> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let (ask, drain) = oneshot::channel();
    let twice = async move {
        terminate.recv().await;
        let _ = ask.send(());
        terminate.recv().await;
    };
    let stop = async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            () = twice => {}
        }
    };
    Ok((stop, drain))
}
