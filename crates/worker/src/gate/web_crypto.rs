//! Checks a JWT's signature with the runtime's WebCrypto.

use jsonwebtoken::{
    Algorithm,
    jwk::{AlgorithmParameters, EllipticCurve},
};
use loopback_protocol::Problem;
use serde::Serialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use worker::js_sys::{Array, JSON, Promise, Uint8Array};

use crate::{
    Result,
    runtime::{resolved, thrown},
};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["crypto", "subtle"], js_name = importKey)]
    fn import_key(
        format: &str,
        key: &JsValue,
        algorithm: &JsValue,
        extractable: bool,
        usages: &Array,
    ) -> Result<Promise, JsValue>;

    #[wasm_bindgen(catch, js_namespace = ["crypto", "subtle"])]
    fn verify(
        algorithm: &JsValue,
        key: &JsValue,
        signature: &Uint8Array,
        message: &Uint8Array,
    ) -> Result<Promise, JsValue>;
}

/// Whether `key` made `signature`. A key that does not fit `algorithm` signs nothing.
pub async fn is_signed_by(
    key: &AlgorithmParameters,
    algorithm: Algorithm,
    message: &[u8],
    signature: &[u8],
) -> Result<bool> {
    let Some(parameters) = parameters(algorithm, key) else { return Ok(false) };
    let (parameters, key) = (to_js(&parameters)?, to_js(key)?);
    let verdict = async {
        let usages = Array::of1(&"verify".into());
        let key = resolved(import_key("jwk", &key, &parameters, false, &usages)).await?;
        resolved(verify(&parameters, &key, &signature.into(), &message.into())).await
    };
    // WebCrypto throws at a malformed key or signature, which is no fault of this server.
    Ok(verdict.await.is_ok_and(|verdict| verdict == true))
}

/// One object serves both `importKey` and `verify`, since each reads only the members it knows.
fn parameters(algorithm: Algorithm, key: &AlgorithmParameters) -> Option<Value> {
    use AlgorithmParameters as Key;
    match (algorithm, key) {
        (Algorithm::EdDSA, Key::OctetKeyPair(key)) if key.curve == EllipticCurve::Ed25519 => {
            Some(json!({ "name": "Ed25519" }))
        }
        (Algorithm::ES256, Key::EllipticCurve(key)) if key.curve == EllipticCurve::P256 => {
            Some(json!({ "name": "ECDSA", "namedCurve": "P-256", "hash": "SHA-256" }))
        }
        (Algorithm::RS256, Key::RSA(_)) => {
            Some(json!({ "name": "RSASSA-PKCS1-v1_5", "hash": "SHA-256" }))
        }
        _ => None,
    }
}

fn to_js(value: &impl Serialize) -> Result<JsValue> {
    JSON::parse(&serde_json::to_string(value).map_err(Problem::defect)?).map_err(thrown)
}
