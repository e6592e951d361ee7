use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use loopback_protocol::Level;
use serde_json::Value;

use crate::adapters::{Adapter, Installation, Part};
use crate::clients::{
    self, CLAUDE_CODE, CLAUDE_TOOLS_RULE, Client, ConfigFile, OVERRULING_KEYS, SERVER_NAME,
    Transport, is_foreign_key, list_at, object_at, proxy, remove_from_list,
};
use crate::home::Home;
use crate::server::bundle::program;
use crate::target::Target;
use crate::terminal::{note, note_failure, say};
use crate::{credentials, files, hook};

/// Set an agent up to ask through Loopback
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopback connect claude-code
  loopback connect codex --no-wake
  loopback connect vscode --http
  loopback connect cursor --print
  loopback connect gemini --remove

It makes a token that can ask but never reply, and adds Loopback's bridge to the client's user-level settings. The rest
of that file stays as it is. A terminal client also gets hooks, with which you see what it is doing and can write to it.")]
pub struct Connect {
    /// Which agent
    #[arg(ignore_case = true, value_parser = Client::parser())]
    client: &'static Client,
    /// Go through the bridge, `loopback mcp`. That is the default, except with --print
    #[arg(long)]
    stdio: bool,
    /// Give the client an address and a token instead, with no roster, messages or hooks
    #[arg(long, conflicts_with = "stdio")]
    http: bool,
    /// Leave out hooks and plugins, and take out those of an earlier run
    #[arg(long)]
    no_hooks: bool,
    /// Never start a turn in an idle agent of this machine, whatever its client, until --wake
    #[arg(long, conflicts_with = "print")]
    no_wake: bool,
    /// Allow that again
    #[arg(long, conflicts_with_all = ["print", "no_wake"])]
    wake: bool,
    /// Print the server's entry instead of writing anything
    #[arg(long)]
    print: bool,
    /// Take out all that this command put in, and revoke the token
    #[arg(long, conflicts_with_all = ["print", "stdio", "http", "no_hooks", "no_wake", "wake"])]
    remove: bool,
}

impl Connect {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let path = self.client.config_path()?;
        if self.print {
            say(self.client.sample(&path, &self.transport(home, self.stdio)?)?);
            note(format_args!("that belongs in {}", path.display()));
            return Ok(ExitCode::SUCCESS);
        }
        // Both files are read before either is written, so a broken one changes nothing.
        let config = ConfigFile::open(&path)?;
        let permissions = (self.client.name == CLAUDE_CODE)
            .then(|| ConfigFile::open(&clients::claude_settings_path()?))
            .transpose()?;
        let adapter = Adapter::named(self.client.name);
        let installation = adapter.map(|adapter| Installation::of(adapter, home)).transpose()?;
        if self.remove {
            self.disconnect(home, config, permissions, installation)?;
            return Ok(ExitCode::SUCCESS);
        }
        let wants_hooks = !self.http && !self.no_hooks;
        installation.iter().filter(|_| wants_hooks).try_for_each(Installation::rehearse)?;
        let mut has_changed = self.connect(home, config, permissions)?;
        if let Some(installation) = installation {
            let changes = installation
                .apply(|part| wants_hooks || matches!(part, Part::Instructions { .. }))?;
            has_changed |= !changes.is_empty();
            changes.iter().for_each(say);
        }
        self.set_waking(home)?;
        if has_changed {
            say(format_args!(
                "Restart {} to load it, and run `loopback open` to see what it asks.",
                self.client.name
            ));
            adapter.and_then(|adapter| adapter.advice).filter(|_| wants_hooks).iter().for_each(say);
        }
        if wants_hooks && self.client.name == CLAUDE_CODE {
            // Any hook that used it has just been replaced.
            note_failure(credentials::revoke(home, hook::TOKEN_NAME));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn set_waking(&self, home: &Home) -> Result<()> {
        let marker = home.no_waking();
        if self.no_wake {
            files::write_private(&marker, "")?;
        } else if self.wake && marker.exists() {
            std::fs::remove_file(&marker)
                .with_context(|| format!("cannot remove {}", marker.display()))?;
        }
        if marker.exists() {
            say("No idle agent of this machine is woken. --wake allows it again.");
        } else if self.wake {
            say("Idle agents of this machine can be woken.");
        }
        Ok(())
    }

    /// Says whether the entry has changed.
    fn connect(
        &self,
        home: &Home,
        mut config: ConfigFile,
        mut permissions: Option<ConfigFile>,
    ) -> Result<bool> {
        if let Some(file) = &mut permissions {
            let allowed = object_at(&mut file.data, "permissions")
                .and_then(|permissions| list_at(permissions, "allow"));
            let allowed = allowed.with_context(|| file.path.display().to_string())?;
            if !allowed.iter().any(|rule| rule == CLAUDE_TOOLS_RULE) {
                allowed.push(CLAUDE_TOOLS_RULE.into());
            }
        }
        let in_git = self.http && config.git_would_commit();
        let stdio = !self.http || in_git;
        let path = config.path.display().to_string();
        let current = object_at(&mut config.data, self.client.section)
            .and_then(|servers| object_at(servers, SERVER_NAME));
        let current = current.with_context(|| path.clone())?;
        let transport = self.transport(home, stdio)?;
        let entry = self.client.entry(&transport);
        if let Some(fields) = current.as_object_mut() {
            fields.retain(|key, _| {
                entry.get(key).is_some()
                    || !(is_foreign_key(key, !stdio) || OVERRULING_KEYS.contains(&key.as_str()))
            });
        }
        clients::merge(current, entry);

        let how = match &transport {
            Transport::Http { url, .. } => format!("{url}, with an agent token"),
            Transport::Stdio { .. } if in_git => {
                "through `loopback mcp`, because git would commit a token in that file".to_owned()
            }
            Transport::Stdio { .. } => "through `loopback mcp`".to_owned(),
        };
        let changed = config.save(!stdio)?;
        say(format_args!(
            "{} \"{SERVER_NAME}\" in {path}: {how}.",
            if changed { "Wrote" } else { "Already set up as" }
        ));
        if let Some(file) = permissions
            && file.save(false)?
        {
            say(format_args!(
                "Allowed {CLAUDE_TOOLS_RULE} in {}, so that asking needs no permission.",
                file.path.display()
            ));
        }
        Ok(changed)
    }

    fn disconnect(
        &self,
        home: &Home,
        mut config: ConfigFile,
        permissions: Option<ConfigFile>,
        installation: Option<Installation>,
    ) -> Result<()> {
        let section = self.client.section;
        if let Value::Object(data) = &mut config.data
            && let Some(Value::Object(servers)) = data.get_mut(section)
            && servers.remove(SERVER_NAME).is_some()
            && servers.is_empty()
            && config.is_toml
        {
            // TOML has no way to write a section that was only ever implied.
            data.remove(section);
        }
        let verdict = if config.save(false)? { "Removed from" } else { "Not in" };
        say(format_args!("{verdict} {}.", config.path.display()));
        if let Some(mut file) = permissions {
            remove_from_list(&mut file.data, "permissions", "allow", |rule| {
                rule == CLAUDE_TOOLS_RULE
            });
            if file.save(false)? {
                say(format_args!("Removed from {}.", file.path.display()));
            }
        }
        if let Some(installation) = installation {
            installation.apply(|_| false)?.iter().for_each(say);
        }
        if credentials::revoke(home, self.client.name)? {
            say("Revoked its token.");
        }
        Ok(())
    }

    fn transport(&self, home: &Home, stdio: bool) -> Result<Transport> {
        let target = Target::from_environment(home)?;
        let api = target.api()?;
        let name = self.client.name;
        // An installed bridge goes wherever the kept credential does, and printing must not move it.
        let kept_elsewhere =
            credentials::target(home, name)?.is_some_and(|kept| kept.remote != target.remote);
        let token = if self.print && kept_elsewhere {
            ensure!(
                !stdio,
                "{name} is connected to another server; connect it without --print, or --remove it first"
            );
            credentials::mint(&api, name, Level::Agent)?.token
        } else {
            credentials::reuse_or_mint(&target, &api, name)?
        };
        if !stdio {
            let url = format!("{}/mcp", api.origin);
            proxy::exposure(&url).iter().for_each(note);
            return Ok(Transport::Http { url, token });
        }
        let arguments = vec![
            "mcp".to_owned(),
            format!("--as={name}"),
            format!("--data={}", home.dir.display()),
        ];
        Ok(Transport::Stdio { program: program()?.display().to_string(), arguments })
    }
}
