//! `coordinator init`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use skerry_api::Workloads;
use skerry_process::console::say;

use super::Error;
use crate::client::ClientError;

pub fn init(kind: &str, workloads: Workloads) -> Result<(), Error> {
    let workload = workloads.find(&kind.to_lowercase()).expect("the parser knows the kinds");
    let template = workload.template();
    let path = Path::new("job.toml");
    match File::create_new(path).and_then(|mut file| file.write_all(template.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(Error::Exists(path.into())),
        Err(error) => Err(ClientError::writing(path)(error).into()),
        Ok(()) => Ok(say("Wrote job.toml. Set its input, then run: coordinator submit job.toml")?),
    }
}
