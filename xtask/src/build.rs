//! Builds dist/: the core as WebAssembly, the host's three rows and the browser's bundle.
//!
//! Cargo knows what is stale, and esbuild takes milliseconds, so only wasm-bindgen needs a check of its own.

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;
use xshell::{Cmd, cmd};

use crate::workspace::{WASM_TARGET, Workspace};

const BOUND_WASM: &str = "plugin/generated/core_bg.wasm";
const ROWS: [&str; 3] = ["plugin/host/rows/limits.ts", "plugin/host/rows/pool.ts", "plugin/host/rows/routed.ts"];
const STORE_WORKER: &str = "plugin/store/worker.ts";
const COMMAND: &str = "plugin/cli/bin.ts";
const CLIENT: &str = "plugin/web/index.tsx";

/// The rows run on the Node that the host brings, which is older than the one that builds them.
const FOR_HOST: [&str; 4] = ["--format=esm", "--splitting", "--platform=node", "--target=node24"];

/// The Valkey client is a `CommonJS` module, which calls `require` for Node's own.
const STORE_BANNER: &str = "import{createRequire}from'node:module';const require=createRequire(import.meta.url);";

/// The web app loads a plugin as a `CommonJS` module inside a call to its own loader.
const CLIENT_BANNER: &str =
    "window.__ModuleLoader__.load({id:'dsh-yardmaster',factory:(require)=>{'use strict';var module={exports:{}};";
const CLIENT_FOOTER: &str = "return module.exports}});";

/// Builds everything. No other build touches dist/ until the returned lock is dropped.
pub(crate) fn run(workspace: &Workspace) -> Result<File> {
    let lock = workspace.lock()?;
    workspace.set_up()?;
    workspace.update("plugin/generated/types.ts", yardmaster_core::typescript().as_bytes())?;
    compile_core(workspace)?;
    bundle(workspace)?;
    crate::data::write(workspace)?;
    Ok(lock)
}

fn compile_core(workspace: &Workspace) -> Result<()> {
    cmd!(workspace.sh, "cargo build --quiet --package yardmaster-wasm --profile wasm --target {WASM_TARGET}")
        .args(["--target-dir", "target"])
        .quiet()
        .run()?;

    let compiled = workspace.path(format!("target/{WASM_TARGET}/wasm/yardmaster_wasm.wasm"));
    if modified(&workspace.path(BOUND_WASM)) > modified(&compiled) {
        return Ok(());
    }
    Bindgen::new()
        .input_path(compiled)
        .out_name("core")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(workspace.path("plugin/generated"))
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

fn bundle(workspace: &Workspace) -> Result<()> {
    let sh = &workspace.sh;
    sh.remove_path("dist")?;
    // Splitting gives the rows one shared module, and so one engine. Names are kept, for stack traces.
    esbuild(workspace)
        .args(ROWS)
        .args(FOR_HOST)
        .args(["--outdir=dist", "--minify-whitespace", "--minify-syntax"])
        .run()?;
    // One file of its own, since each further module slows the start of both the command and the rows.
    esbuild(workspace)
        .args([COMMAND, "--outfile=dist/cli.js", "--format=esm", "--platform=node", "--target=node26", "--minify"])
        .run()?;
    // Splitting keeps the Valkey client in a file of its own, which only a host with a server loads.
    esbuild(workspace)
        .args(FOR_HOST)
        .args([STORE_WORKER, "--outdir=dist/store"])
        .args(["--loader:.lua=text", "--minify", "--keep-names", &format!("--banner:js={STORE_BANNER}")])
        .run()?;
    esbuild(workspace)
        .args([CLIENT, "--outfile=dist/client.js", "--format=cjs", "--jsx=automatic", "--target=es2022", "--minify"])
        .args(["--loader:.css=text", "--external:react", "--external:react-dom"])
        .args([format!("--banner:js={CLIENT_BANNER}"), format!("--footer:js={CLIENT_FOOTER}")])
        .run()?;
    Ok(sh.copy_file(BOUND_WASM, "dist/core.wasm")?)
}

/// The bundler, with what every bundle has in common.
pub(crate) fn esbuild(workspace: &Workspace) -> Cmd<'_> {
    workspace.npm_tool("esbuild").args([
        "--bundle",
        "--external:@deepseek-ai/*",
        "--charset=utf8",
        "--log-level=warning",
    ])
}
