//! How long a client keeps trying a coordinator that it has lost.

use std::sync::Arc;
use std::time::{Duration, Instant};

use skerry_proto::Backoff;

use super::ClientError;
use crate::units::time;

/// Enough for a broken connection, and too little for a restart.
const BRIEFLY: Duration = Duration::from_secs(3);

/// Tells the user that the coordinator is lost.
pub type Notice = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
pub struct Patience {
    pub length: Duration,
    pub notice: Notice,
}

impl Default for Patience {
    fn default() -> Self {
        Self { length: BRIEFLY, notice: Arc::new(|_| {}) }
    }
}

/// The tries of a call that is safe to repeat.
pub struct Retries {
    patience: Patience,
    outage: Option<(Instant, Backoff)>,
}

impl Retries {
    pub fn new(patience: &Patience) -> Self {
        Self { patience: patience.clone(), outage: None }
    }

    /// For a server that has never answered, and so may be no coordinator at all.
    pub fn brief(patience: &Patience) -> Self {
        Self::new(&Patience { length: patience.length.min(BRIEFLY), ..Patience::default() })
    }

    /// The call has made progress, so the next loss is a new one.
    pub fn reset(&mut self) {
        self.outage = None;
    }

    /// Waits if `error` is worth another try, and otherwise gives it back.
    pub async fn after(&mut self, error: ClientError) -> Result<(), ClientError> {
        let ClientError::Lost(cause) = &error else { return Err(error) };
        let Patience { length, notice } = &self.patience;
        let is_new = self.outage.is_none();
        let (since, backoff) = self.outage.get_or_insert((Instant::now(), Backoff::default()));
        let left = length.saturating_sub(since.elapsed());
        if left.is_zero() {
            return Err(error);
        }
        if is_new {
            let length = time(length.as_secs_f64());
            notice(&format!("Lost the coordinator: {cause}. Trying again for up to {length}."));
        }
        tokio::time::sleep(backoff.next_wait().min(left)).await;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[tokio::test]
    async fn each_outage_is_told_once_and_only_a_loss_is_tried_again() {
        let told = Arc::new(AtomicU32::new(0));
        let counter = told.clone();
        let notice = Arc::new(move |_: &str| _ = counter.fetch_add(1, Ordering::Relaxed));
        let mut retries = Retries::new(&Patience { length: Duration::from_secs(3600), notice });
        let lost = || ClientError::Lost("cut".into());
        for outages in 1..=2 {
            retries.after(lost()).await.unwrap();
            retries.after(lost()).await.unwrap();
            assert_eq!(told.load(Ordering::Relaxed), outages);
            retries.reset();
        }
        assert!(retries.after(ClientError::Refused("no".into())).await.is_err());
        retries.patience.length = Duration::ZERO;
        assert!(retries.after(lost()).await.is_err());
        assert_eq!(told.load(Ordering::Relaxed), 2);
    }
}
