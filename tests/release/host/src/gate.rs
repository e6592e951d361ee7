//! The company's login: its JWTs, less the accounts that it has suspended.

use loopback_worker::{Access, Claims, Gate, Incoming, JwtGate, JwtOptions, Problem, async_trait};
use worker::{Env, Result};

/// Holds the reason instead, while the `LOOPBACK_*` settings of the JWT gate are unusable.
pub struct CompanyGate(Result<JwtGate, Problem>);

impl CompanyGate {
    pub fn new(env: &Env) -> Self {
        Self(JwtOptions::from_env(env).map(|options| JwtGate::new(options).check(refuse_suspended)))
    }
}

fn refuse_suspended(claims: &Claims, access: &Access) -> Result<Option<String>> {
    let Some(claim) = claims.get("suspended") else { return Ok(None) };
    let suspended = claim.as_bool().ok_or("the claim `suspended` is not true or false")?;
    Ok(suspended.then(|| format!("The account {} is suspended.", access.space)))
}

#[async_trait(?Send)]
impl Gate for CompanyGate {
    async fn admit(&self, request: &Incoming, env: &Env) -> Result<Access, Problem> {
        let mut access = self.0.as_ref().map_err(Problem::clone)?.admit(request, env).await?;
        // The company's tenant names ignore case, and the names of spaces do not.
        access.space = access.space.to_lowercase();
        Ok(access)
    }

    fn authorization_servers(&self) -> Vec<String> {
        self.0.as_ref().map(Gate::authorization_servers).unwrap_or_default()
    }
}
