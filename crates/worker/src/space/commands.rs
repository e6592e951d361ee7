//! Answering a command.

use std::rc::Rc;

use futures_util::stream;
use loopback_space::{PiecewiseBody, ReplyBody, commands::Call};
use wasm_bindgen::JsValue;
use worker::js_sys::{Error, Uint8Array};

use super::RunningSpace;
use crate::{
    Result,
    http::{JSON, Outgoing},
    runtime::{self, now},
};

impl RunningSpace {
    pub(super) async fn answer(self: Rc<Self>, call: Call) -> Result<Outgoing> {
        match self.space.call(now(), call)? {
            ReplyBody::Whole(json) => Ok(Outgoing::new(200, JSON, json)),
            ReplyBody::Piecewise(body) => Ok(Outgoing::new(200, JSON, self.read_on_demand(body))),
            ReplyBody::AwaitingPane(command) => {
                let reply = self.panes.reply_to(&command).await?;
                Outgoing::json(200, &self.space.pane_replied(now(), command, reply)?)
            }
            ReplyBody::AfterDeletingFiles => Outgoing::json(200, &self.delete_files_now().await?),
        }
    }

    fn read_on_demand(self: Rc<Self>, mut body: PiecewiseBody) -> JsValue {
        let pieces = std::iter::from_fn(move || {
            (!body.is_finished()).then(|| match self.space.next_piece(now(), &mut body) {
                Ok(piece) => Ok(Uint8Array::from(piece.as_bytes()).into()),
                Err(problem) => {
                    runtime::log("page.failed", &[("detail", &problem.message)]);
                    Err(Error::new("the page could not be read").into())
                }
            })
        });
        wasm_streams::ReadableStream::from_stream(stream::iter(pieces)).into_raw().into()
    }
}
