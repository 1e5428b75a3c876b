//! The three ways of docs/install.md, each followed from outside the checkout until a subagent is routed.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;
use xshell::{Cmd, Shell, cmd};
use yardmaster_testkit::{FanOut, Generation, Home, Provider, Providers, ROOT, Request, Template, tarball};

/// A user with a host and a pool of `pa` alone, but no plugin yet.
struct User {
    providers: Providers,
    home: Home,
}

impl User {
    fn new() -> Result<Self> {
        let providers = Providers::start([("pa", Provider::default())])?;
        let home = Home::new(&Template::bare("headless")?, &providers, Generation::Installed)?;
        home.patch("[{id: subagent-default-model, config: {provider: pa, model: m}}]")?;
        Ok(Self { providers, home })
    }

    /// Runs `dsh plugin <action> <spec>`. The error is all that it printed.
    fn plugin(&self, action: &str, spec: &str) -> Result<()> {
        let output = self.home.dsh().args(["plugin", "--profile", "headless", action, spec]).output()?;
        let said = [output.stdout, output.stderr].concat();
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&said));
        Ok(())
    }

    /// Delegates one task, and says which provider finished it.
    fn provider_of_a_child(&self) -> Result<String> {
        self.providers.script(FanOut::new(1, 1).script());
        let host = self.home.run("Delegate.")?;
        assert!(host.wait()?.success(), "{}", host.stderr());
        let last = self.providers.requests().into_iter().rfind(Request::finished);
        Ok(last.with_context(|| format!("no child finished:\n{}", host.stderr()))?.provider)
    }

    /// Runs the installed command on the last run, and says how many of its children finished.
    fn finished_by_the_command(&self) -> Result<Value> {
        let output = self.home.command("yardmaster").args(["receipt", "--json"]).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(serde_json::from_slice::<Value>(&output.stdout)?["receipt"]["finished"].take())
    }

    fn installed_manifest(&self) -> Result<Value> {
        let path = self.home.profile().join("node_modules/dsh-yardmaster/package.json");
        Ok(serde_json::from_slice(&fs::read(path)?)?)
    }
}

/// A scratch repository whose `main` holds the checkout's files as they are now. The checkout's own is never written.
struct Remote {
    sh: Shell,
    folder: TempDir,
}

impl Remote {
    fn new() -> Result<Self> {
        let (sh, folder) = (Shell::new()?, tempfile::Builder::new().suffix(".git").tempdir()?);
        sh.set_var("GIT_DIR", folder.path());
        cmd!(sh, "git init --quiet --bare --initial-branch main").run()?;
        cmd!(sh, "git config user.name Test").run()?;
        cmd!(sh, "git config user.email test@example.invalid").run()?;

        let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        sh.set_var("GIT_WORK_TREE", &checkout);
        sh.change_dir(checkout);
        cmd!(sh, "git add --all").run()?;
        cmd!(sh, "git commit --quiet --no-gpg-sign --message Snapshot").run()?;
        Ok(Self { sh, folder })
    }

    fn url(&self) -> String {
        format!("git+file://{}", self.folder.path().display())
    }

    fn release(&self) -> Cmd<'_> {
        self.sh.cmd(env!("CARGO_BIN_EXE_xtask")).arg("release")
    }

    fn git(&self, arguments: &str) -> Result<String> {
        Ok(self.sh.cmd("git").args(arguments.split(' ')).read()?)
    }
}

#[test]
fn the_tarball_installs_and_routes_a_child_until_it_is_removed() -> Result<()> {
    let user = User::new()?;
    let download = user.home.workspace().join("dsh-yardmaster.tgz");
    fs::copy(tarball(), &download)?;

    user.plugin("add", &download.to_string_lossy())?;
    assert_eq!(user.provider_of_a_child()?, "pa");
    assert_eq!(user.finished_by_the_command()?, 1);

    user.plugin("remove", "dsh-yardmaster")?;
    assert_eq!(user.provider_of_a_child()?, ROOT);
    Ok(())
}

#[test]
fn removing_the_plugin_and_adding_a_newer_tarball_keeps_the_configuration() -> Result<()> {
    let (user, sh) = (User::new()?, Shell::new()?);
    sh.change_dir(user.home.workspace());
    sh.copy_file(tarball(), "plugin.tgz")?;
    user.plugin("add", "./plugin.tgz")?;

    cmd!(sh, "tar -xzf plugin.tgz").run()?;
    let mut manifest = user.installed_manifest()?;
    manifest["version"] = "99.0.0".into();
    sh.write_file("package/package.json", manifest.to_string())?;
    cmd!(sh, "tar -czf plugin.tgz package").run()?;

    user.plugin("remove", "dsh-yardmaster")?;
    user.plugin("add", "./plugin.tgz")?;
    assert_eq!(user.installed_manifest()?["version"], "99.0.0");
    assert_eq!(user.provider_of_a_child()?, "pa");
    Ok(())
}

#[test]
fn the_package_has_every_file_that_it_exports_and_nothing_to_run_or_fetch() -> Result<()> {
    let user = User::new()?;
    user.plugin("add", &tarball().to_string_lossy())?;

    let manifest = user.installed_manifest()?;
    assert_eq!((&manifest["scripts"], &manifest["dependencies"]), (&Value::Null, &Value::Null));
    let package = user.home.profile().join("node_modules/dsh-yardmaster");
    for target in manifest["exports"].as_object().unwrap().values() {
        for language in ["en", "zh"] {
            let file = target.as_str().unwrap().replace('*', language);
            assert!(package.join(&file).is_file(), "{file} is exported but not packed");
        }
    }
    for language in ["en", "zh"] {
        let locale: Value = serde_json::from_slice(&fs::read(package.join(format!("locale/{language}.json")))?)?;
        let detail = Path::new(locale["meta"]["detail"].as_str().unwrap());
        assert!(detail.extension().is_some_and(|extension| extension == "md") && package.join(detail).is_file());
    }
    Ok(())
}

#[test]
fn the_tarball_can_be_published_as_it_stands() -> Result<()> {
    let (sh, tarball) = (Shell::new()?, tarball());
    let elsewhere = sh.create_temp_dir()?;
    sh.change_dir(elsewhere.path());
    let said = cmd!(sh, "npm publish {tarball} --dry-run --offline").read_stderr()?;
    assert!(said.contains("dist/core.wasm") && !said.contains("auto-corrected"), "{said}");
    Ok(())
}

#[test]
fn a_release_commit_installs_without_a_build_and_routes_a_child() -> Result<()> {
    let remote = Remote::new()?;
    let head = remote.git("rev-parse main")?;
    remote.release().run()?;
    assert_eq!(remote.git("rev-parse main")?, head);
    assert_eq!(remote.git("status --porcelain")?, "");

    let release = remote.git(&format!("ls-remote --tags {} v*^{{}}", remote.folder.path().display()))?;
    let user = User::new()?;
    user.plugin("add", &format!("{}#{}", remote.url(), &release[..40]))?;
    assert_eq!(user.installed_manifest()?["scripts"], Value::Null);
    assert_eq!(user.provider_of_a_child()?, "pa");
    assert_eq!(user.finished_by_the_command()?, 1);
    Ok(())
}

#[test]
fn a_version_is_released_only_once() -> Result<()> {
    let remote = Remote::new()?;
    remote.release().run()?;
    let tags = remote.git("show-ref --tags")?;

    assert!(remote.release().ignore_status().read_stderr()?.contains("raise `version`"));
    assert_eq!(remote.git("show-ref --tags")?, tags);
    Ok(())
}

#[test]
fn uncommitted_changes_are_not_released() -> Result<()> {
    let remote = Remote::new()?;
    remote.git("rm --quiet --cached LICENSE")?;

    assert!(remote.release().ignore_status().read_stderr()?.contains("LICENSE"));
    assert_eq!(remote.git("tag")?, "");
    Ok(())
}

#[test]
#[ignore = "builds from nothing, which takes minutes and needs the npm and crates.io registries"]
fn main_builds_from_source_once_its_build_is_allowed_and_routes_a_child() -> Result<()> {
    let (remote, user) = (Remote::new()?, User::new()?);
    let key = format!("dsh-yardmaster@{}#{}", remote.url(), remote.git("rev-parse main")?);
    let refusal = user.plugin("add", &remote.url()).unwrap_err().to_string();
    assert!(refusal.contains(&key), "{refusal}");

    let mut settings = OpenOptions::new().append(true).open(user.home.profile().join("pnpm-workspace.yaml"))?;
    writeln!(settings, "allowBuilds:\n  '{key}': true")?;
    user.plugin("add", &remote.url())?;
    assert_eq!(user.provider_of_a_child()?, "pa");
    assert_eq!(user.finished_by_the_command()?, 1);
    Ok(())
}
