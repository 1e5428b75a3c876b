//! The package as users get it: the manifest's `files`, built, under a manifest with nothing to run on install.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Map, Value};

use crate::build;
use crate::workspace::Workspace;

const TARBALL: &str = "target/dsh-yardmaster.tgz";

/// A built package, in memory.
pub(crate) struct Package {
    pub(crate) version: String,
    /// Contents by path from the package's root.
    pub(crate) files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Package {
    /// Reads the package from a checkout that has been built.
    pub(crate) fn collect(workspace: &Workspace) -> Result<Self> {
        let sh = &workspace.sh;
        let mut manifest: Map<String, Value> = serde_json::from_str(&sh.read_file("package.json")?)?;
        manifest.shift_remove("scripts");
        manifest.shift_remove("devDependencies");

        let root = sh.current_dir();
        let prefix = glob::Pattern::escape(&root.to_string_lossy());
        let mut files =
            BTreeMap::from([("package.json".into(), format!("{:#}\n", Value::from(manifest.clone())).into())]);
        for pattern in serde_json::from_value::<Vec<String>>(manifest["files"].take())? {
            for path in glob::glob(&format!("{prefix}/{pattern}"))? {
                let path = path?;
                files.insert(path.strip_prefix(&root)?.to_owned(), sh.read_binary_file(&path)?);
            }
        }
        let version = manifest["version"].as_str().context("package.json has no `version`")?.to_owned();
        Ok(Self { version, files })
    }

    /// The package in npm's format. Equal files give equal bytes.
    fn tarball(&self) -> Result<Vec<u8>> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        for (path, contents) in &self.files {
            let mut header = tar::Header::new_ustar();
            header.set_entry_type(tar::EntryType::Regular);
            header.set_mode(if contents.starts_with(b"#!") { 0o755 } else { 0o644 });
            header.set_size(contents.len() as u64);
            archive.append_data(&mut header, PathBuf::from("package").join(path), contents.as_slice())?;
        }
        Ok(archive.into_inner()?.finish()?)
    }
}

/// Builds the package, writes its tarball and says where that is.
pub(crate) fn pack(workspace: &Workspace) -> Result<PathBuf> {
    let _lock = build::run(workspace)?;
    workspace.update(TARBALL, &Package::collect(workspace)?.tarball()?)?;
    Ok(workspace.path(TARBALL))
}
