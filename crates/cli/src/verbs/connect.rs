use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use loopback_protocol::Level;
use serde_json::Value;

use crate::clients::{
    self, CLAUDE_CODE, CLAUDE_TOOLS_RULE, Client, ConfigFile, SERVER_NAME, TRANSPORT_KEYS,
    Transport, list_at, object_at, remove_from_list,
};
use crate::credentials;
use crate::home::Home;
use crate::server::bundle::program;
use crate::target::Target;
use crate::terminal::{note, say};

/// Set an agent up to ask through Loopback
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopback connect claude-code
  loopback connect codex --stdio
  loopback connect cursor --print
  loopback connect gemini --remove

It makes a token that can ask but never reply, and adds Loopback to the client's user-level settings. The rest of that
file stays as it is. If git would commit the file, it gets the stdio bridge, which needs no token in it.")]
pub struct Connect {
    /// Which agent
    #[arg(ignore_case = true, value_parser = Client::parser())]
    client: &'static Client,
    /// Go through `loopback mcp`, which starts the server on demand and rejoins waits after a restart
    #[arg(long)]
    stdio: bool,
    /// Print the settings instead of writing them
    #[arg(long)]
    print: bool,
    /// Take Loopback out of the settings, and revoke the token
    #[arg(long, conflicts_with_all = ["print", "stdio"])]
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
        if self.remove {
            self.disconnect(home, config, permissions)?
        } else {
            self.connect(home, config, permissions)?
        }
        Ok(ExitCode::SUCCESS)
    }

    fn connect(
        &self,
        home: &Home,
        mut config: ConfigFile,
        mut permissions: Option<ConfigFile>,
    ) -> Result<()> {
        if let Some(file) = &mut permissions {
            let allowed = object_at(&mut file.data, "permissions")
                .and_then(|permissions| list_at(permissions, "allow"));
            let allowed = allowed.with_context(|| file.path.display().to_string())?;
            if !allowed.iter().any(|rule| rule == CLAUDE_TOOLS_RULE) {
                allowed.push(CLAUDE_TOOLS_RULE.into());
            }
        }
        let in_git = config.git_would_commit();
        let stdio = self.stdio || in_git;
        let path = config.path.display().to_string();
        let current = object_at(&mut config.data, self.client.section)
            .and_then(|servers| object_at(servers, SERVER_NAME));
        let current = current.with_context(|| path.clone())?;
        let transport = self.transport(home, stdio)?;
        let entry = self.client.entry(&transport);
        if let Some(fields) = current.as_object_mut() {
            fields.retain(|key, _| {
                entry.get(key).is_some() || !TRANSPORT_KEYS.contains(&key.as_str())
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
        if changed {
            say(format_args!(
                "Restart {} to load it, and run `loopback open` to see what it asks.",
                self.client.name
            ));
        }
        Ok(())
    }

    fn disconnect(
        &self,
        home: &Home,
        mut config: ConfigFile,
        permissions: Option<ConfigFile>,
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
            return Ok(Transport::Http { url: format!("{}/mcp", api.origin), token });
        }
        let arguments = vec![
            "mcp".to_owned(),
            format!("--as={name}"),
            format!("--data={}", home.dir.display()),
        ];
        Ok(Transport::Stdio { program: program()?.display().to_string(), arguments })
    }
}
