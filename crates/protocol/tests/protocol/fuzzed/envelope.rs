use loopback_protocol::mcp::{Body, Client, Headers, MODERN, Message, Request, Session, parse};
use serde_json::Value;

/// The input is a line of three headers, `version|method|name`, and then the body.
pub fn check(input: &[u8]) {
    let mut parts = input.splitn(2, |byte| *byte == b'\n');
    let line = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let mut values = line.split('|').map(|value| (!value.is_empty()).then(|| value.to_owned()));
    let mut header = || values.next().flatten();
    let headers = Headers { protocol_version: header(), method: header(), name: header() };
    [Client::from_user_agent(&line), Session::client(&line)]
        .iter()
        .flatten()
        .for_each(check_client);

    match parse(parts.next().unwrap_or_default(), &headers) {
        Body::Single(message) => check_message(&message, &headers),
        Body::Batch(messages) => {
            assert!(!messages.is_empty());
            assert_ne!(headers.protocol_version.as_deref(), Some(MODERN));
            messages.iter().for_each(|message| check_message(message, &headers));
        }
    }
}

fn check_message(message: &Message, headers: &Headers) {
    match message {
        Message::Request(request) => check_request(request, headers),
        Message::Invalid(id, error) => {
            assert!(id.is_null() || id.is_string() || id.is_number());
            let response: Value = serde_json::from_str(&error.to_json(id)).unwrap();
            assert_eq!(response["error"]["code"], error.code);
            assert!(error.status < 500 && error.message.len() < 1000);
        }
        Message::Cancelled(_) | Message::Ignored => {}
    }
}

fn check_request(request: &Request, headers: &Headers) {
    assert!(request.id.is_string() || request.id.is_number());
    assert_eq!(request.modern, headers.protocol_version.as_deref() == Some(MODERN));
    if request.modern {
        assert_eq!(headers.method.as_ref(), Some(&request.method));
    } else {
        assert!(request.client.is_none() && !request.declares_tasks);
    }
    let introduced = request.params.get("clientInfo").and_then(Client::from_info);
    request.client.iter().chain(&introduced).for_each(check_client);
}

/// A client's name survives the session id, which goes in a header.
fn check_client(client: &Client) {
    let id = Session::id(Some(client), "random");
    assert!(id.len() < 2000 && id.bytes().all(|byte| byte.is_ascii_graphic()));
    assert_eq!(Session::client(&id).as_ref(), Some(client));
}
