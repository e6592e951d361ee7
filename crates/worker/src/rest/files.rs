//! Images in and out. Bytes go to the bucket first, and only then does the space call them stored.

use loopback_domain::{Error, IMAGE_START_BYTES, check_image_start, declared_type, secret_hash};
use loopback_protocol::{Code, ImageType, Problem, UploadRequest, limits::IMAGE_BYTES_MAX};
use loopback_space::commands::{ClaimUpload, FindFile, ImportFile, StoreUpload};

use crate::{
    Incoming, Result,
    gated_request::GatedRequest,
    http::{Outgoing, acceptance},
    request_context::RequestContext,
    space_client::SpaceClient,
    tools,
};

pub async fn ticket(gated: &GatedRequest) -> Result<Outgoing> {
    let UploadRequest { content_type } = gated.context.request.json().await?;
    Outgoing::json(201, &tools::upload_ticket(gated, content_type, true).await?)
}

pub async fn upload(context: &RequestContext, space_id: &str, ticket: &str) -> Result<Outgoing> {
    let content_type = content_type(&context.request)?;
    let space = SpaceClient::by_id(&context.host.env, space_id)?.ok_or(Error::UploadNotFound)?;
    let size = declared_size(&context.request)?;
    // Before the ticket is spent on a server that has nowhere to put the bytes.
    space.files(&context.host.env)?;
    let id =
        space.call_ungated(&ClaimUpload { hash: secret_hash(ticket), content_type, size }).await?;
    store(context, &space, id, content_type.ok_or(Error::UploadNotFound)?, size).await
}

pub async fn import(gated: &GatedRequest, id: String) -> Result<Outgoing> {
    let request = &gated.context.request;
    let unknown = || {
        Error::UploadRejected(
            "`Content-Type` must be image/png, image/jpeg, image/webp or image/gif.".into(),
        )
    };
    let content_type = content_type(request)?.ok_or_else(unknown)?;
    let size = declared_size(request)?;
    match gated.call(&ImportFile { id: id.clone(), content_type, size }).await? {
        Some(already_there) => Outgoing::json(200, &already_there),
        None => store(&gated.context, &gated.space, id, content_type, size).await,
    }
}

pub async fn download(gated: &GatedRequest, id: String) -> Result<Outgoing> {
    let image = gated.call(&FindFile { id }).await?;
    let content_type = image.content_type.as_str();
    if acceptance(gated.context.request.header("accept").as_deref(), content_type) <= 0.0 {
        return Err(Problem::new(
            Code::NotAcceptable,
            format!("`Accept` excludes this file's type, {content_type}."),
        ));
    }
    let file = gated.space.files(&gated.context.host.env)?.get(&image.id).await?;
    Ok(Outgoing::new(200, content_type, file.body())
        .with("content-security-policy", "sandbox; default-src 'none'"))
}

async fn store(
    context: &RequestContext,
    space: &SpaceClient,
    id: String,
    content_type: ImageType,
    size: u64,
) -> Result<Outgoing> {
    let bytes =
        context.request.whole_body().await.ok().filter(|bytes| u64::from(bytes.length()) == size);
    let bytes = bytes.ok_or(Error::UploadIncomplete)?;
    check_image_start(content_type, &bytes.subarray(0, IMAGE_START_BYTES as u32).to_vec())?;
    let files = space.files(&context.host.env)?;
    files.put(&id, &bytes).await?;
    let receipt = space.call_ungated(&StoreUpload { id: id.clone(), size }).await;
    // The space was erased while the body arrived, so no row is left to delete these bytes by.
    if matches!(&receipt, Err(Problem { code: Code::NotFound, .. })) {
        files.delete(&[id]).await?;
    }
    Outgoing::json(201, &receipt?)
}

/// `None` for a type that is no image's.
fn content_type(request: &Incoming) -> Result<Option<ImageType>> {
    let header = request.header("content-type").filter(|header| !header.is_empty());
    Ok(declared_type(&header.ok_or_else(|| Problem::invalid("Content-Type", "is required"))?))
}

fn declared_size(request: &Incoming) -> Result<u64> {
    match request.content_length() {
        None | Some(0) => Err(Problem::new(
            Code::LengthRequired,
            "`Content-Length` must give the image's size in bytes.",
        )),
        Some(size) if size > IMAGE_BYTES_MAX => Err(Problem::new(
            Code::UploadTooLarge,
            format!("`Content-Length` is above {IMAGE_BYTES_MAX} bytes. Shrink the image."),
        )),
        Some(size) => Ok(size),
    }
}
