use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

/// An instant, in milliseconds since the Unix epoch; on the wire, `2026-01-02T03:04:05.678Z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub i64);

impl Timestamp {
    #[must_use]
    pub const fn plus(self, ms: i64) -> Self {
        Self(self.0.saturating_add(ms))
    }

    /// Milliseconds from `earlier` to this.
    pub const fn since(self, earlier: Self) -> i64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LAST_FOUR_DIGIT_YEAR: i64 = 253_402_300_799;
        let seconds = self.0.div_euclid(1000).clamp(0, LAST_FOUR_DIGIT_YEAR);
        let at = OffsetDateTime::from_unix_timestamp(seconds).map_err(|_| fmt::Error)?;
        let ((year, month, day), (hour, minute, second)) = (at.to_calendar_date(), at.to_hms());
        let (month, ms) = (u8::from(month), self.0.rem_euclid(1000));
        write!(f, "{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{ms:03}Z")
    }
}

impl FromStr for Timestamp {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = with_plain_offset(text.trim().to_ascii_uppercase());
        let at = OffsetDateTime::parse(&text, &Rfc3339).map_err(
            |_| "must be a date and time with Z or an offset, such as 2026-01-02T03:04:05.678Z",
        )?;
        // Rounding up keeps "before this instant" exact for one that falls between two of ours.
        Ok(Self(at.unix_timestamp() * 1000 + i64::from(at.nanosecond().div_ceil(1_000_000))))
    }
}

/// Spells the offset as RFC 3339 does, where `strftime` writes `+0200` and PostgreSQL `+02`.
fn with_plain_offset(text: String) -> String {
    // A `+` arrives as a space from a query string that did not encode it.
    let Some((local, offset)) =
        text.rsplit_once(['+', '-', ' ']).filter(|(local, _)| local.len() > "2026-01-02".len())
    else {
        return text;
    };
    let sign = if text.as_bytes().get(local.len()) == Some(&b'-') { '-' } else { '+' };
    let (hours, minutes) = match offset.split_once(':').or_else(|| offset.split_at_checked(2)) {
        Some((hours, "")) => (hours, "00"),
        parts => parts.unwrap_or_default(),
    };
    format!("{}{sign}{hours}:{minutes}", local.trim_end())
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for Timestamp {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time" })
    }
}

#[cfg(test)]
mod tests {
    use super::Timestamp;

    #[test]
    fn spellings_of_one_instant_agree() {
        let clean = "2026-01-02T03:04:05.600Z";
        for spelling in [
            clean,
            " 2026-01-02t03:04:05.6z ",
            "2026-01-02 03:04:05.600000Z",
            "2026-01-02T05:04:05.6+02:00",
            "2026-01-02T05:04:05.6 02:00",
            "2026-01-02T08:34:05.6+0530",
            "2026-01-02 01:04:05.6-02",
            "2026-01-02 05:04:05.6 +0200",
        ] {
            assert_eq!(spelling.parse::<Timestamp>().unwrap().to_string(), clean, "{spelling}");
        }
    }

    #[test]
    fn a_time_without_a_clear_zone_is_refused() {
        assert!("2026-01-02T03:04:05".parse::<Timestamp>().is_err());
        assert!("2026-01-02T03:04:05+200".parse::<Timestamp>().is_err());
        assert!("2026-01-02".parse::<Timestamp>().is_err());
    }
}
