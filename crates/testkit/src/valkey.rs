//! A real `valkey-server` or `redis-server` on loopback, which keeps nothing on disk unless its options say so.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use xshell::{Shell, cmd};

use crate::host::signal;

/// A server of its own. Dropping it kills it.
pub struct Valkey {
    /// Where it listens.
    pub port: u16,
    options: Vec<String>,
    folder: TempDir,
    process: Option<Child>,
}

impl Valkey {
    /// Starts one with these command-line options.
    pub fn start(options: &[&str]) -> Result<Self> {
        let mut server = Self::prepare(options)?;
        server.options.extend(["--port".into(), server.port.to_string()]);
        server.restart().map(|()| server)
    }

    /// Starts one that speaks only TLS, under a [certificate](Self::certificate) that it has signed itself.
    pub fn start_with_tls(options: &[&str]) -> Result<Self> {
        let mut server = Self::prepare(options)?;
        let sh = Shell::new()?;
        sh.change_dir(server.folder.path());
        cmd!(
            sh,
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem"
        )
        .args(["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"])
        .quiet()
        .ignore_stderr()
        .run()?;
        let tls = "--port 0 --tls-cert-file cert.pem --tls-key-file key.pem --tls-auth-clients no --tls-port";
        server.options.extend(tls.split(' ').map(String::from).chain([server.port.to_string()]));
        server.restart().map(|()| server)
    }

    fn prepare(options: &[&str]) -> Result<Self> {
        Ok(Self {
            port: TcpListener::bind("127.0.0.1:0")?.local_addr()?.port(),
            options: options.iter().map(ToString::to_string).collect(),
            folder: tempfile::tempdir()?,
            process: None,
        })
    }

    /// Its URL without TLS.
    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// The file for `NODE_EXTRA_CA_CERTS`.
    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("cert.pem")
    }

    /// Sends one command in plain words, and returns the raw answer.
    pub fn command(&self, command: &str) -> Result<String> {
        let mut connection = TcpStream::connect(("127.0.0.1", self.port))?;
        write!(connection, "{command}\r\nQUIT\r\n")?;
        Ok(io::read_to_string(connection)?)
    }

    /// How many clients are connected, beside the one that asks.
    pub fn connections(&self) -> Result<usize> {
        Ok(self.command("CLIENT LIST")?.matches(" addr=").count() - 1)
    }

    /// Kills it.
    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            _ = process.kill();
            _ = process.wait();
        }
    }

    /// Starts it again, and waits until it listens.
    pub fn restart(&mut self) -> Result<()> {
        self.stop();
        let spawn = |program| {
            let mut command = Command::new(program);
            command.args(["--bind", "127.0.0.1", "--save", ""]).args(&self.options);
            command.current_dir(self.folder.path()).stdout(Stdio::piped()).spawn()
        };
        let process = spawn("valkey-server").or_else(|_| spawn("redis-server"));
        let process = self.process.insert(process.context("install valkey-server or redis-server")?);
        let mut log =
            BufReader::new(process.stdout.take().context("no standard output")?).lines().map_while(Result::ok);
        ensure!(log.any(|line| line.contains("Ready to accept")), "the server did not start");
        thread::spawn(move || log.for_each(drop));
        Ok(())
    }

    /// Suspends it, so that it takes connections and answers nothing, or lets it go on.
    pub fn freeze(&self, frozen: bool) -> Result<()> {
        signal(self.process.as_ref().context("the server is not running")?, if frozen { "STOP" } else { "CONT" })
    }
}

impl Drop for Valkey {
    fn drop(&mut self) {
        self.stop();
    }
}
