//! The driver for the real host: its installation, its homes and its processes.

mod generation;
mod home;
mod install;
mod process;
mod template;
mod web;

pub use self::generation::Generation;
pub use self::home::Home;
pub use self::install::{HOST_VARIABLE, Toolchain, install_host, install_npm_host};
pub use self::process::Host;
pub(crate) use self::process::signal;
pub use self::template::{Template, tarball};
pub use self::web::WebApp;
