//! A real llama.cpp server with a small model, on a free loopback port.

use std::process::Command;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::Host;
use crate::cache::{self, build_once};

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// The running server. Dropping it stops it.
pub struct Llama {
    address: String,
    _server: Host,
}

impl Llama {
    /// Starts it, after installing llama.cpp from conda-forge and the model from Hugging Face if need be.
    pub fn start() -> Result<Self> {
        let root = cache::folder("llama.cpp")?;
        build_once(&root, || {
            let sh = Shell::new()?;
            cmd!(sh, "micromamba create --yes --quiet --prefix {root}/conda --channel conda-forge llama.cpp=*=cpu*")
                .run()?;
            cmd!(sh, "python3 -m venv {root}/python").run()?;
            cmd!(sh, "{root}/python/bin/pip install --quiet gguf huggingface_hub ml_dtypes safetensors").run()?;
            Ok(cmd!(sh, "{root}/python/bin/python - {MODEL} {root}/model.gguf")
                .stdin(include_str!("to_gguf.py"))
                .run()?)
        })
        .context("installing llama.cpp and its model needs micromamba, and Python 3 with venv")?;

        let mut command = Command::new(root.join("conda/bin/llama-server"));
        command.arg("--model").arg(root.join("model.gguf")).args(["--host", "127.0.0.1", "--port", "0", "--metrics"]);
        // It reads each prompt from its start, which makes it slow every time, and its answers are short.
        command.args(["--no-cache-prompt", "--threads", "1", "--n-predict", "8"]);
        let server = Host::spawn(&mut command)?;
        let line = server.wait_stderr("server is listening on")?;
        let address = line.split_whitespace().next_back().context("no address was announced")?;
        Ok(Self { address: address.into(), _server: server })
    }

    /// Its base URL, as a provider.
    pub fn url(&self) -> String {
        format!("{}/v1", self.address)
    }

    /// The tokens that it has read and written, by its own count.
    pub fn tokens(&self) -> Result<[u64; 2]> {
        let (sh, address) = (Shell::new()?, &self.address);
        let metrics = cmd!(sh, "curl --silent --fail {address}/metrics").read()?;
        let counter = |name: &str| -> Result<u64> {
            let count = metrics.lines().find_map(|line| line.strip_prefix(name));
            Ok(count.with_context(|| format!("no {name} in:\n{metrics}"))?.trim().parse()?)
        };
        Ok([counter("llamacpp:prompt_tokens_total")?, counter("llamacpp:tokens_predicted_total")?])
    }
}
