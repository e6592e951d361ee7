//! Events from the runtime, for as long as a value lives.

use wasm_bindgen::{JsCast, JsValue, closure::Closure};

use super::bindings::{Event, EventTarget};

pub struct Listener {
    target: EventTarget,
    events: &'static [&'static str],
    callback: Closure<dyn FnMut(Event)>,
}

impl Listener {
    pub fn new(
        target: &JsValue,
        events: &'static [&'static str],
        callback: impl FnMut(Event) + 'static,
    ) -> Self {
        let (target, callback): (EventTarget, _) =
            (target.clone().unchecked_into(), Closure::new(callback));
        events.iter().for_each(|event| target.listen(event, callback.as_ref()));
        Self { target, events, callback }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.events.iter().for_each(|event| self.target.unlisten(event, self.callback.as_ref()));
    }
}
