//! Sending what the outbox has due.

use std::rc::Rc;

use loopback_space::Sending;
use wasm_bindgen::JsValue;
use worker::wasm_bindgen_futures::future_to_promise;

use super::Awake;
use crate::{
    Result, notify,
    runtime::{self, now},
};

impl Awake {
    /// Starts each request and waits for none: alarms run one at a time, so a slow endpoint would
    /// hold up every other channel and every expiry.
    pub(super) fn drain_outbox(self: &Rc<Self>) -> Result<()> {
        for Sending { request, receipt } in self.space.take_sendings(now())? {
            let awake = Rc::clone(self);
            self.state.wait_until(&future_to_promise(async move {
                let response = notify::send(&request).await;
                if let Err(problem) = awake.space.sent(now(), &receipt, &response) {
                    runtime::log("notify.unrecorded", &[("detail", &problem.message)]);
                }
                Ok(JsValue::UNDEFINED)
            }));
        }
        Ok(())
    }
}
