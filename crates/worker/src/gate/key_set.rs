//! An issuer's public keys, cached for the isolate.

use std::{cell::RefCell, collections::BTreeMap};

use jsonwebtoken::jwk::{AlgorithmParameters, Jwk};
use loopback_protocol::{Problem, Timestamp, limits::MINUTE_MS};
use serde::Deserialize;
use serde_json::Value;
use wasm_bindgen::JsCast;
use worker::Env;

use super::JwtOptions;
use crate::{
    Result,
    runtime::{
        bindings::{Fetcher, Response, fetch, timeout_signal},
        now, object, property, resolved, sleep,
    },
    settings::unusable,
};

/// Tokens with made-up key ids must not become a flood at the issuer.
const REFETCH_INTERVAL_MS: i64 = 30_000;
/// After this a key that the issuer has withdrawn stops verifying new tokens.
const FRESH_MS: i64 = 10 * MINUTE_MS;
const FETCH_TIMEOUT_MS: i64 = 5000;

#[derive(Default)]
struct KeySet {
    keys: Vec<Jwk>,
    fetched_at: Option<Timestamp>,
    refetched_at: Option<Timestamp>,
    /// Set while a fetch is under way.
    busy_until: Timestamp,
    failed: bool,
}

#[derive(Debug, PartialEq)]
enum Next {
    Use(Vec<AlgorithmParameters>),
    Fetch,
    Wait,
    Fail,
}

fn with_set<T>(options: &JwtOptions, read: impl FnOnce(&mut KeySet) -> T) -> T {
    type Source = (String, Option<String>);
    thread_local!(static SETS: RefCell<BTreeMap<Source, KeySet>> = RefCell::default());
    SETS.with_borrow_mut(|sets| {
        read(sets.entry((options.jwks_url.clone(), options.fetcher_binding.clone())).or_default())
    })
}

/// The keys that may have signed a token with this key id. None is no error: the token is wrong.
pub async fn keys_for(
    options: &JwtOptions,
    key_id: Option<&str>,
    env: &Env,
) -> Result<Vec<AlgorithmParameters>> {
    let mut waited = false;
    loop {
        match with_set(options, |set| set.next(key_id, now(), waited)) {
            Next::Use(keys) => return Ok(keys),
            Next::Fail => return Err(Problem::defect("the key set could not be fetched")),
            // Another request is fetching, and a promise cannot be shared between requests.
            Next::Wait => sleep(20).await,
            Next::Fetch => {
                let fetched = download(options, env).await;
                with_set(options, |set| set.store(fetched, key_id))?;
            }
        }
        waited = true;
    }
}

impl KeySet {
    fn matching(&self, key_id: Option<&str>) -> Vec<AlgorithmParameters> {
        let fits = |key: &&Jwk| key_id.is_none() || key.common.key_id.as_deref() == key_id;
        self.keys.iter().filter(fits).map(|key| key.algorithm.clone()).collect()
    }

    fn next(&mut self, key_id: Option<&str>, now: Timestamp, waited: bool) -> Next {
        let keys = self.matching(key_id);
        if !keys.is_empty() && self.fetched_at.is_some_and(|at| now.since(at) < FRESH_MS) {
            return Next::Use(keys);
        }
        if now < self.busy_until {
            return Next::Wait;
        }
        if waited || self.refetched_at.is_some_and(|at| now.since(at) < REFETCH_INTERVAL_MS) {
            return if keys.is_empty() && self.failed { Next::Fail } else { Next::Use(keys) };
        }
        self.refetched_at = self.fetched_at.map(|_| now);
        self.busy_until = now.plus(FETCH_TIMEOUT_MS);
        // Until `store` says otherwise: the request that fetches may be cancelled, and never report.
        self.failed = true;
        Next::Fetch
    }

    /// While the issuer is down, the keys that it last gave stay good.
    fn store(&mut self, fetched: Result<Vec<Jwk>>, key_id: Option<&str>) -> Result<()> {
        (self.busy_until, self.failed) = (Timestamp::default(), fetched.is_err());
        match fetched {
            Ok(keys) => (self.keys, self.fetched_at) = (keys, Some(now())),
            Err(problem) if self.matching(key_id).is_empty() => return Err(problem),
            Err(_) => {}
        }
        Ok(())
    }
}

async fn download(options: &JwtOptions, env: &Env) -> Result<Vec<Jwk>> {
    #[derive(Deserialize)]
    struct Document {
        keys: Vec<Value>,
    }
    let init = object(&[("signal", &timeout_signal(FETCH_TIMEOUT_MS as f64))]);
    let sent = match &options.fetcher_binding {
        Some(name) => {
            let binding = property(env, name)
                .ok_or_else(|| unusable(name, "Bind the service that has the key set."))?;
            binding.unchecked_ref::<Fetcher>().fetch(&options.jwks_url.as_str().into(), &init)
        }
        None => fetch(&options.jwks_url, &init),
    };
    let response: Response = resolved(sent).await?.unchecked_into();
    if response.status() != 200 {
        return Err(Problem::defect(format!("the key set answered {}", response.status())));
    }
    // One key of a kind that we cannot use must not spoil the rest.
    let usable = |key: Value| {
        let is_for_signing = key.get("use").is_none_or(|purpose| purpose == "sig");
        serde_json::from_value(key).ok().filter(|_| is_for_signing)
    };
    let text = resolved(response.text()).await?.as_string().unwrap_or_default();
    let document: Document = serde_json::from_str(&text)
        .map_err(|_| Problem::defect("the key set is not a JSON object with `keys`"))?;
    Ok(document.keys.into_iter().filter_map(usable).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The request that fetches is cancelled, so `store` is never called. An empty list of keys
    /// would tell the request that waited for it that its token is bad.
    #[test]
    fn a_fetch_that_never_reports_fails_those_who_waited_and_is_tried_again() {
        let (mut set, started, key_id) = (KeySet::default(), Timestamp(1_000_000), Some("key"));
        assert_eq!(set.next(key_id, started, false), Next::Fetch);
        assert_eq!(set.next(key_id, started.plus(1), false), Next::Wait);
        let timed_out = started.plus(FETCH_TIMEOUT_MS);
        assert_eq!(set.next(key_id, timed_out, true), Next::Fail);
        assert_eq!(set.next(key_id, timed_out, false), Next::Fetch);
    }
}
