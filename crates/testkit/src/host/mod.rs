//! The driver for the real host: its installation, its homes and its processes.

mod home;
mod install;
mod process;
mod template;
mod web;

pub use self::home::{Contract, Home};
pub use self::install::{Toolchain, install_host};
pub use self::process::Host;
pub use self::template::{Template, tarball};
pub use self::web::WebApp;
