//! The three signature checks that the JWT gate accepts. jsonwebtoken's own provider would also
//! link signing, P-384, RSA-PSS and key file parsers into the Worker.

use jsonwebtoken::{
    Algorithm, AlgorithmFamily, DecodingKey, DecodingKeyKind,
    crypto::{CryptoProvider, JwtVerifier, KeyUtils},
    errors::ErrorKind,
    signature::{Error, Verifier},
};
use rsa::{BoxedUint, Pkcs1v15Sign};
use sha2::{Digest, Sha256};

static PROVIDER: CryptoProvider = CryptoProvider {
    signer_factory: |_, _| Err(ErrorKind::InvalidAlgorithm.into()),
    verifier_factory: |algorithm, key| Ok(Box::new(Check(*algorithm, key.clone()))),
    key_utils: KeyUtils::new_unimplemented(),
};

/// A host that uses jsonwebtoken itself keeps the provider that it chose.
pub fn provide() {
    if CryptoProvider::try_get_default().is_none() {
        let _ = PROVIDER.install_default();
    }
}

struct Check(Algorithm, DecodingKey);

impl JwtVerifier for Check {
    fn algorithm(&self) -> Algorithm {
        self.0
    }
}

impl Verifier<Vec<u8>> for Check {
    fn verify(&self, message: &[u8], signature: &Vec<u8>) -> Result<(), Error> {
        let Self(algorithm, key) = self;
        match (algorithm, key.family(), key.kind()) {
            (Algorithm::EdDSA, AlgorithmFamily::Ed, DecodingKeyKind::SecretOrDer(point)) => {
                ed25519_dalek::VerifyingKey::try_from(point.as_slice())?
                    .verify(message, &ed25519_dalek::Signature::from_slice(signature)?)
            }
            (Algorithm::ES256, AlgorithmFamily::Ec, DecodingKeyKind::SecretOrDer(point)) => {
                p256::ecdsa::VerifyingKey::from_sec1_bytes(point)?
                    .verify(message, &p256::ecdsa::Signature::from_slice(signature)?)
            }
            (Algorithm::RS256, _, DecodingKeyKind::RsaModulusExponent { n, e }) => {
                let [n, e] = [n, e].map(|bytes| BoxedUint::from_be_slice_vartime(bytes));
                let (scheme, digest) = (Pkcs1v15Sign::new::<Sha256>(), Sha256::digest(message));
                Ok(rsa::PublicKey::new(n, e)?.verify(scheme, &digest, signature)?)
            }
            _ => Err(Error::new()),
        }
    }
}
