//! The checks on an image's type and bytes.

use loopback_protocol::ImageType;

use crate::Error;

/// How many leading bytes [`check_image_start`] needs.
pub const IMAGE_START_BYTES: usize = 12;

/// The image type that a `Content-Type` header names, whatever its case and parameters.
pub fn declared_type(header: &str) -> Option<ImageType> {
    ImageType::named(header.split(';').next()?)
}

/// Refuses bytes that do not begin as their type does, so that no page or script is kept as an
/// image.
pub fn check_image_start(image_type: ImageType, start: &[u8]) -> Result<(), Error> {
    let fits = match image_type {
        ImageType::Png => start.starts_with(b"\x89PNG\r\n\x1a\n"),
        ImageType::Jpeg => start.starts_with(b"\xff\xd8\xff"),
        ImageType::Gif => start.starts_with(b"GIF87a") || start.starts_with(b"GIF89a"),
        ImageType::Webp => start.starts_with(b"RIFF") && start.get(8..12) == Some(b"WEBP"),
    };
    if fits {
        return Ok(());
    }
    Err(Error::UploadRejected(format!(
        "The body is not {image_type}. Get a new upload address for the file's real type."
    )))
}
