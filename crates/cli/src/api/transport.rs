//! Connections that may stay open for a day, yet end promptly when the caller gives up or the far end falls silent.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ureq::config::Config;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
};
use ureq::{Agent, Error};

/// A waiting call is written to every lap, and a lap is at most 50 s.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(75);
const CANCELLATION_POLL: Duration = Duration::from_millis(200);

/// Ends, from another thread, the requests that were given it.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// When a request that has no answer yet is given up.
#[derive(Clone, Debug)]
pub struct WaitLimits {
    pub cancellation: Cancellation,
    pub longest_silence: Duration,
}

pub fn agent(config: Config, limits: WaitLimits) -> Agent {
    Agent::with_parts(config, DefaultConnector::new().chain(limits), DefaultResolver::default())
}

#[derive(Debug)]
pub struct CancellableTransport {
    inner: Box<dyn Transport>,
    limits: WaitLimits,
}

impl Connector<Box<dyn Transport>> for WaitLimits {
    type Out = CancellableTransport;

    fn connect(
        &self,
        _: &ConnectionDetails,
        inner: Option<Box<dyn Transport>>,
    ) -> Result<Option<CancellableTransport>, Error> {
        Ok(inner.map(|inner| CancellableTransport { inner, limits: self.clone() }))
    }
}

impl Transport for CancellableTransport {
    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let silent_since = Instant::now();
        while !self.limits.cancellation.is_cancelled() {
            match self.inner.await_input(NextTimeout { after: CANCELLATION_POLL.into(), ..timeout })
            {
                Err(Error::Timeout(_)) if silent_since.elapsed() < self.limits.longest_silence => {}
                outcome => return outcome,
            }
        }
        Err(io::Error::from(ErrorKind::ConnectionAborted).into())
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.inner.transmit_output(amount, timeout)
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}
