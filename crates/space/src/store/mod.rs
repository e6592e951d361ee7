//! All the SQL: a store for each table. A store knows its rows, and no rule about them.

mod database;
mod migrations;
mod row;
mod values;

pub use database::{Database, WritePolicy};
pub use migrations::migrate;

/// Beyond every number and time, and exact as a JavaScript number.
pub const FROM_THE_TOP: i64 = 1 << 52;

macro_rules! stores {
    ($($table:ident: $store:ident),+ $(,)?) => {
        $(pub mod $table;)+

        impl Database<'_> {$(
            pub const fn $table(&self) -> $table::$store<'_> {
                $table::$store(self)
            }
        )+}
    };
}

stores! {
    access_log: AccessLogStore,
    agents: AgentStore,
    announced: AnnouncedStore,
    asks: AskStore,
    authorizations: AuthorizationStore,
    away: AwayStore,
    blobs: BlobStore,
    channels: ChannelStore,
    deleted_decisions: DeletedDecisionStore,
    drafts: DraftStore,
    entries: EntryStore,
    grants: GrantStore,
    jobs: JobStore,
    manifests: ManifestStore,
    message_uploads: MessageUploadStore,
    messages: MessageStore,
    notes: NoteStore,
    notify_preferences: PreferenceStore,
    outbox: OutboxStore,
    people: PersonStore,
    posts: PostStore,
    prompts: PromptStore,
    push_key: PushKeyStore,
    received: ReceivedStore,
    removed_agents: RemovedAgentStore,
    search: SearchStore,
    shown_manifests: ShownManifestStore,
    shown_uploads: ShownUploadStore,
    snoozes: SnoozeStore,
    space: SpaceStore,
    standing_answers: StandingAnswerStore,
    tasks: TaskStore,
    tickets: TicketStore,
    tokens: TokenStore,
    uploads: UploadStore,
}
