//! A scratch DSH home whose models are the scripted providers.
//!
//! The set-up goes into the home's own patch, which the host applies last and to every profile. The
//! profile's patch is left to the test, as it is to a user.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use tempfile::TempDir;
use xshell::{Shell, cmd};

use super::generation::STAND_IN;
use super::{Generation, Host, Template};
use crate::{API_KEY, DEEPSEEK, Provider, Providers, ROOT};

const PATCH: &str = "cordis.patch.yml";
const KEY_VARIABLE: &str = "DEEPSEEK_API_KEY";

/// A copy of a [`Template`], deleted when dropped. Any number of hosts may run in it.
pub struct Home {
    template: Template,
    generation: Generation,
    scratch: TempDir,
    deepseek_url: String,
    /// The home's patch. The first row is the catalog.
    rows: Vec<Value>,
    variables: Vec<(String, OsString)>,
}

impl Home {
    /// Makes a home in which the main agent runs on [`ROOT`].
    pub fn new(template: &Template, providers: &Providers, generation: Generation) -> Result<Self> {
        let mut home = Self {
            template: template.clone(),
            generation,
            scratch: tempfile::Builder::new().prefix("yardmaster-").tempdir()?,
            deepseek_url: providers.url(DEEPSEEK),
            rows: Vec::new(),
            variables: Vec::new(),
        };
        let (from, to) = (&template.path, home.path());
        let sh = Shell::new()?;
        cmd!(sh, "cp -a {from} {to}").quiet().run()?;
        fs::create_dir(home.workspace())?;

        let catalog: Map<_, _> = providers
            .catalog()
            .into_iter()
            .filter(|(name, _)| name != DEEPSEEK)
            .map(|(name, provider)| (name.clone(), catalog_entry(&provider, &providers.url(&name))))
            .collect();
        home.overlay([
            json!({ "id": "llm-pi-ai", "config": { "providers": catalog } }),
            json!({ "id": "agent-default-model", "config": { "provider": ROOT, "model": "m" } }),
            json!({ "id": "session-title-llm", "disabled": true }),
        ])?;
        if generation != Generation::Installed {
            home.install_stand_in()?;
        }
        Ok(home)
    }

    fn install_stand_in(&mut self) -> Result<()> {
        let (sh, folder) = (Shell::new()?, self.profile().join("stand-in"));
        STAND_IN.iter().try_for_each(|(name, source)| sh.write_file(folder.join(name), source))?;
        self.overlay([
            json!({ "insert": [{ "id": "stand-in", "name": folder.join(STAND_IN[0].0) }] }),
            json!({ "id": "subagent", "inject": ["standIn"] }),
        ])?;
        self.overlay(self.generation.dropped_rows().iter().map(|id| json!({ "id": id, "disabled": true })))?;
        self.doubt(&[])
    }

    /// Has the stand-in also make these changes, named after exports of `plugins/stand-in/doubts.mjs`.
    pub fn doubt(&mut self, doubts: &[&str]) -> Result<()> {
        let version = self.generation.played().context("the installed host has no stand-in")?;
        self.overlay([json!({ "id": "stand-in", "config": { "version": version, "doubts": doubts } })])
    }

    /// Adds patch rows that outrank the profile's.
    pub fn overlay(&mut self, rows: impl IntoIterator<Item = Value>) -> Result<()> {
        self.rows.extend(rows);
        Ok(fs::write(self.path().join(PATCH), serde_json::to_string(&self.rows)?)?)
    }

    /// Sets an environment variable for the hosts that start from now on.
    pub fn env(&mut self, name: &str, value: impl Into<OsString>) -> &mut Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Changes one provider's entry in the host's catalog, such as its `baseURL`.
    pub fn configure_provider(&mut self, name: &str, key: &str, value: Value) -> Result<()> {
        self.rows[0]["config"]["providers"][name][key] = value;
        self.overlay([])
    }

    /// Loads a plugin that is one ES module, as row `id`.
    pub fn plugin(&mut self, id: &str, source: &str) -> Result<()> {
        let file = self.profile().join(format!("{id}.mjs"));
        fs::write(&file, source)?;
        self.overlay([json!({ "insert": [{ "id": id, "name": file }] })])
    }

    /// Loads the probe that [`Host::ask`] talks to, and has running hosts reload hand edits.
    pub fn with_probe(mut self) -> Result<Self> {
        self.plugin("probe", include_str!("../../plugins/probe.mjs"))?;
        self.overlay([json!({ "id": "hmr", "disabled": false })])?;
        Ok(self)
    }

    /// Replaces the profile's `cordis.patch.yml`, in one step as an editor would.
    pub fn patch(&self, yaml: &str) -> Result<()> {
        let draft = self.scratch.path().join(PATCH);
        fs::write(&draft, yaml)?;
        Ok(fs::rename(draft, self.profile().join(PATCH))?)
    }

    /// Writes the home's `settings.yaml`.
    pub fn settings(&self, yaml: &str) -> Result<()> {
        Ok(fs::write(self.path().join("settings.yaml"), yaml)?)
    }

    /// The DSH home itself.
    pub fn path(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    /// The plugin's ledger.
    pub fn ledger(&self) -> PathBuf {
        self.path().join("yardmaster/ledger.sqlite")
    }

    /// The profile's folder.
    pub fn profile(&self) -> PathBuf {
        self.path().join("profiles").join(&self.template.profile)
    }

    /// The folder that hosts start in.
    pub fn workspace(&self) -> PathBuf {
        self.scratch.path().join("workspace")
    }

    /// `dsh` with no arguments yet, set up for this home; see [`Host::spawn`].
    pub fn dsh(&self) -> Command {
        let mut command = self.template.toolchain.dsh(&self.path());
        command.current_dir(self.workspace()).env("DEEPSEEK_BASE_URL", &self.deepseek_url).env(KEY_VARIABLE, API_KEY);
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Another program as a user of this home would run it, with `dsh` and the profile's own commands on `PATH`.
    pub fn command(&self, program: &str) -> Command {
        let (dsh, mut command) = (self.dsh(), Command::new(program));
        command.current_dir(self.workspace());
        for (name, value) in dsh.get_envs().filter_map(|(name, value)| Some((name, value?))) {
            let folders = [self.profile().join("node_modules/.bin")].into_iter().chain(env::split_paths(value));
            command.env(name, if name == "PATH" { env::join_paths(folders).unwrap_or_default() } else { value.into() });
        }
        command
    }

    /// Starts a headless host on `task`, in a new session.
    pub fn run(&self, task: &str) -> Result<Host> {
        Host::spawn(self.dsh().args(["--profile", &self.template.profile, task]))
    }

    /// Starts a headless host on `task`, in a session that an earlier host left.
    pub fn resume(&self, session: &str, task: &str) -> Result<Host> {
        Host::spawn(self.dsh().args(["--profile", &self.template.profile, "--session-id", session, task]))
    }
}

fn catalog_entry(provider: &Provider, url: &str) -> Value {
    let efforts: Map<_, _> = provider.efforts.iter().map(|effort| (effort.clone(), json!(effort))).collect();
    let models = provider.models.iter().map(|id| {
        json!({
            "id": id,
            "contextWindow": provider.context_window,
            "input": if provider.images { &["text", "image"][..] } else { &["text"] },
            "reasoningEfforts": if efforts.is_empty() { json!(false) } else { json!(efforts) },
        })
    });
    json!({
        "api": "openai-completions",
        "apiKeyEnv": KEY_VARIABLE,
        "baseURL": url,
        "models": models.collect::<Value>(),
    })
}
