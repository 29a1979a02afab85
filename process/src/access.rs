//! How both binaries find their coordinator: an address, an access file and a token.

use std::ffi::OsString;
use std::path::Path;

use skerry_proto::{Access, Link, LinkError, Role, Token};

use crate::console;

#[derive(clap::Args, Clone, Default)]
pub struct AccessOption {
    /// An access file, which holds the coordinator's address, its certificate and a token
    #[arg(long, env = "SKERRY_ACCESS", hide_env_values = true, value_name = "FILE")]
    access: Option<OsString>,
}

impl AccessOption {
    pub fn path(&self) -> Option<&Path> {
        self.access.as_ref().filter(|path| !path.is_empty()).map(Path::new)
    }

    /// The way to the coordinator, or `None` if there is neither an address nor a file. `address`
    /// overrides the file's, and the file's token overrides `SKERRY_TOKEN`. An empty value counts
    /// as none, so that `SKERRY_SERVER=` turns the variable off.
    pub fn link(&self, role: Role, address: Option<&str>) -> Result<Option<Link>, LinkError> {
        let address = address.filter(|address| !address.is_empty());
        let Some(path) = self.path() else {
            let link = |address| Link::remote(address, Token::from_environment()?);
            return address.map(link).transpose();
        };
        let (access, warning) = Access::read(path, role)?;
        if let Some(warning) = warning {
            console::note(format_args!("warning: {warning}"));
        }
        Link::with_access(access, address).map(Some)
    }
}
