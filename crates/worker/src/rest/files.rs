//! Images in and out. Bytes go to the bucket first, and only then does the space call them stored.

use loopback_domain::{
    Error, IMAGE_START_BYTES, check_image_start, declared_type, secret_hash, wording::StoredImage,
};
use loopback_protocol::{
    Code, ImageType, Problem, UploadReceipt, UploadRequest, limits::IMAGE_BYTES_MAX,
};
use loopback_space::{Call, Command, UngatedCommand};

use crate::{
    Incoming, Result,
    edge::Edge,
    http::{JSON, Outgoing, acceptance},
    link::{self, Link},
    tools,
    visit::Visit,
};

pub async fn ticket(visit: &Visit) -> Result<Outgoing> {
    let UploadRequest { content_type } = visit.edge.request.json().await?;
    Outgoing::json(201, &tools::upload_ticket(visit, content_type, true).await?)
}

pub async fn upload(edge: &Edge, space_id: &str, ticket: &str) -> Result<Outgoing> {
    let content_type = content_type(&edge.request)?;
    let link = Link::by_id(&edge.host.env, space_id)?.ok_or(Error::UploadNotFound)?;
    let size = declared_size(&edge.request)?;
    // Before the ticket is spent on a server that has nowhere to put the bytes.
    link.files(&edge.host.env)?;
    let claim =
        Call::Ungated(UngatedCommand::ClaimUpload { hash: secret_hash(ticket), content_type });
    let id = link::read(&link.call(&claim).await?).await?;
    store(edge, &link, id, content_type.ok_or(Error::UploadNotFound)?, size).await
}

pub async fn import(visit: &Visit, id: String) -> Result<Outgoing> {
    let request = &visit.edge.request;
    let unknown = || {
        Error::UploadRejected(
            "`Content-Type` must be image/png, image/jpeg, image/webp or image/gif.".into(),
        )
    };
    let content_type = content_type(request)?.ok_or_else(unknown)?;
    let size = declared_size(request)?;
    match visit
        .ask::<Option<UploadReceipt>>(Command::ImportFile { id: id.clone(), content_type })
        .await?
    {
        Some(already_there) => Outgoing::json(200, &already_there),
        None => store(&visit.edge, &visit.link, id, content_type, size).await,
    }
}

pub async fn download(visit: &Visit, id: String) -> Result<Outgoing> {
    let image: StoredImage = visit.ask(Command::File { id }).await?;
    let content_type = image.content_type.as_str();
    if acceptance(visit.edge.request.header("accept").as_deref(), content_type) <= 0.0 {
        return Err(Problem::new(
            Code::NotAcceptable,
            format!("`Accept` excludes this file's type, {content_type}."),
        ));
    }
    let file = visit.link.files(&visit.edge.host.env)?.get(&image.id).await?;
    Ok(Outgoing::new(200, content_type, file.body())
        .with("content-security-policy", "sandbox; default-src 'none'"))
}

async fn store(
    edge: &Edge,
    link: &Link,
    id: String,
    content_type: ImageType,
    size: u64,
) -> Result<Outgoing> {
    let bytes =
        edge.request.whole_body().await.ok().filter(|bytes| u64::from(bytes.length()) == size);
    let bytes = bytes.ok_or(Error::UploadIncomplete)?;
    check_image_start(content_type, &bytes.subarray(0, IMAGE_START_BYTES as u32).to_vec())?;
    let files = link.files(&edge.host.env)?;
    files.put(&id, &bytes).await?;
    let stored = UngatedCommand::StoreUpload { id: id.clone(), size };
    let receipt = link.call(&Call::Ungated(stored)).await;
    // The space was erased while the body arrived, so no row is left to delete these bytes by.
    if matches!(&receipt, Err(Problem { code: Code::NotFound, .. })) {
        files.delete(&[id]).await?;
    }
    Ok(Outgoing::new(201, JSON, receipt?.body()))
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
