//! The host's web app with the packed plugin, on a free loopback port.

use std::fs;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Generation, Home, Host, Template};
use crate::Providers;

const PROFILE: &str = "web";
/// Starts the line on which the host gives its address.
const ANNOUNCEMENT: &str = "dsh web: ";
/// The pinned host's welcome notice, which covers the app until it is marked as read.
const WELCOME_NOTICE: &str = "2026-09-28.1";

/// A running web app. Dropping it stops the host, then deletes its home.
pub struct WebApp {
    /// The address to open, with the token that logs a browser in.
    pub url: String,
    /// The host's process.
    pub host: Host,
    /// Its home.
    pub home: Home,
}

impl WebApp {
    /// Starts the app with `patch` as the profile's patch, and `overlay` as rows that outrank it.
    pub fn start(providers: &Providers, patch: &str, overlay: Vec<Value>) -> Result<Self> {
        let template = Template::packed_after(PROFILE, add_unreachable_packages)?;
        let mut home = Home::new(&template, providers, Generation::Installed)?;
        home.patch(patch)?;
        home.overlay([
            json!({ "id": "workspace-controller", "config": { "documentsDirectory": home.workspace() } }),
            json!({ "id": "ui-settings-general", "config": { "welcomeNoticeVersion": WELCOME_NOTICE } }),
        ])?;
        home.overlay(overlay)?;
        Self::serve(home)
    }

    /// Kills the host and starts another on the same home, at a new address.
    pub fn restart(self) -> Result<Self> {
        drop(self.host);
        Self::serve(self.home)
    }

    fn serve(home: Home) -> Result<Self> {
        let host = Host::spawn(home.dsh().args([PROFILE, "--no-open", "--port", "0"]))?;
        let line = host.wait_stdout(ANNOUNCEMENT)?;
        let url = line.split_whitespace().find(|word| word.starts_with("http")).context("no address was announced")?;
        Ok(Self { url: url.into(), host, home })
    }
}

/// Installs the packages without which this build's web app does not start; see `plugins/copy-out.mjs`.
fn add_unreachable_packages(template: &Template) -> Result<()> {
    // Only a module inside a profile can resolve the host's packages.
    let profile = template.path.join("profiles/headless");
    fs::create_dir_all(&profile)?;
    let [plugin, patch, packages] = ["copy-out.mjs", "copy-out.yml", "packages"].map(|name| profile.join(name));
    fs::write(&plugin, include_str!("../../plugins/copy-out.mjs"))?;
    let row = json!({ "id": "copy-out", "name": plugin, "config": { "to": packages } });
    fs::write(&patch, json!([{ "insert": [row] }]).to_string())?;
    template.dsh(&["--profile", "headless", "--patch", &patch.to_string_lossy(), "Exit."])?;
    fs::read_dir(packages)?.try_for_each(|package| template.add(&format!("file:{}", package?.path().display())))
}
