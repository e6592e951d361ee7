//! Answering a question from its notification.

use loopback_domain::{AskRecord, Error};
use loopback_notify::Button;
use loopback_protocol::{
    AlertButton, ButtonReceipt, Level, Problem, Prompt, Reply, limits::BUTTON_MS,
};

use super::channels::{Channel, select_channels};
use crate::{Caller, Result, TokenLabel, params, tx::Tx};

/// The same whatever is wrong with the token.
pub fn void_button() -> Problem {
    Error::Unauthorized("This button no longer works. Answer in the inbox.".into()).into()
}

impl Tx<'_> {
    pub(super) fn buttons(
        &self,
        channel: &Channel,
        ask: &AskRecord,
        labels: &[String],
    ) -> Result<Vec<AlertButton>> {
        let button = |(choice, label): (usize, &String)| {
            let button = Button {
                space_id: self.settings.notify.space_id.clone(),
                channel: channel.number,
                ask_id: ask.head.id.clone(),
                turn: ask.turn,
                choice,
                expires_at: self.now.plus(BUTTON_MS),
            };
            Ok(AlertButton { label: label.clone(), token: button.token(&channel.key)? })
        };
        labels.iter().enumerate().map(button).collect()
    }

    /// Replies as the channel's person. Pressing the same button again changes nothing.
    pub fn press_button(&mut self, token: &str) -> Result<ButtonReceipt> {
        let button = Button::claimed_by(token).ok_or_else(void_button)?;
        // A webhook's key is known to its receiver, so it must not sign for a person.
        let personal = select_channels!("WHERE number = ? AND type != 'webhook'");
        let channel = (self.channels(personal, params![button.channel])?.pop())
            .filter(|channel| !channel.key.is_empty() && Button::is_signed(token, &channel.key))
            .filter(|_| self.now < button.expires_at)
            .ok_or_else(void_button)?;
        let Prompt::Question(question) = self.load(self.record(&button.ask_id, None)?)?.prompt
        else {
            return Err(void_button());
        };
        let selected = question.options.get(button.choice).ok_or_else(void_button)?.label.clone();
        let caller = Caller {
            actor: channel.actor,
            levels: Level::Edit.into(),
            expires_at: None,
            token: Some(TokenLabel {
                id: channel.id,
                name: format!("{} notification", channel.name),
            }),
        };
        let reply = Reply::Answered { selected: vec![selected.clone()], text: None, images: None };
        self.reply(&caller, &button.ask_id, Some(button.turn), reply)?;
        Ok(ButtonReceipt { selected })
    }
}
