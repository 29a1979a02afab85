//! The flags of the commands that follow a job: `submit`, `watch` and `fetch`.

use std::sync::Arc;
use std::time::Duration;

use skerry_process::console::note;

use crate::client::Patience;

#[derive(clap::Args)]
pub struct Following {
    /// How long to keep trying a coordinator that answered and was then lost
    #[arg(long, value_name = "DURATION", default_value = "1h")]
    #[arg(value_parser = skerry_api::duration::parse)]
    reconnect: Duration,
}

impl Following {
    pub fn patience(&self) -> Patience {
        Patience { length: self.reconnect, notice: Arc::new(|line| note(line)) }
    }
}

#[derive(clap::Args)]
pub struct Submitting {
    /// From -100 to 100; a job of a higher priority is served first
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(i32).range(-100..=100))]
    pub priority: i32,
    #[command(flatten)]
    pub following: Following,
}
