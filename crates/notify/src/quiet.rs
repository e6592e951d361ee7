//! Quiet hours, on the person's own clock.

use loopback_protocol::{
    Problem, QuietHours, Timestamp,
    limits::{DAY_MS, MINUTE_MS},
};

use crate::Result;

/// How many milliseconds a time zone is ahead of UTC at an instant, if there is such a zone. The
/// runtime supplies it, so that no zone database is bundled or goes stale.
pub type ZoneOffset = fn(&str, Timestamp) -> Option<i64>;

/// The same hours with their times written as `HH:MM`.
pub fn check_quiet_hours(
    hours: QuietHours,
    offset: ZoneOffset,
    now: Timestamp,
) -> Result<QuietHours> {
    let clean = |field, text: &str| match minute_of_day(text) {
        Some(minute) => Ok(format!("{:02}:{:02}", minute / 60, minute % 60)),
        None => Err(Problem::invalid(field, "must be a time of day, such as 22:00 or 7am")),
    };
    let (from, to) = (clean("quietHours.from", &hours.from)?, clean("quietHours.to", &hours.to)?);
    if from == to {
        return Err(Problem::invalid("quietHours.to", "must differ from `quietHours.from`"));
    }
    if offset(&hours.time_zone, now).is_none() {
        return Err(Problem::invalid(
            "quietHours.timeZone",
            "must be a name such as Europe/Lisbon",
        ));
    }
    Ok(QuietHours { from, to, time_zone: hours.time_zone })
}

/// When to look again, if it is quiet now.
pub fn quiet_until(hours: &QuietHours, offset: ZoneOffset, now: Timestamp) -> Option<Timestamp> {
    let from = minute_of_day(&hours.from)? * MINUTE_MS;
    let length = (minute_of_day(&hours.to)? * MINUTE_MS - from).rem_euclid(DAY_MS);
    let offset_now = offset(&hours.time_zone, now)?;
    let elapsed = (now.0 + offset_now - from).rem_euclid(DAY_MS);
    if elapsed >= length {
        return None;
    }
    let end = now.plus(length - elapsed);
    // If the clocks go forward in between, the morning comes that much sooner.
    let sooner = end.plus(offset_now - offset(&hours.time_zone, end)?);
    Some(if sooner > now { sooner.min(end) } else { end })
}

/// Reads 22:00, 22.00, 22:00:00, 22, 10pm and 10:00 PM alike.
fn minute_of_day(text: &str) -> Option<i64> {
    let text = text.trim().to_ascii_lowercase();
    let (clock, half_day) = match (text.strip_suffix("am"), text.strip_suffix("pm")) {
        (Some(clock), _) => (clock, Some(0)),
        (_, Some(clock)) => (clock, Some(12)),
        _ => (text.as_str(), None),
    };
    let (hour, minute) = match clock.trim().split([':', '.']).collect::<Vec<_>>().as_slice() {
        [hour] => (*hour, "00"),
        [hour, minute] | [hour, minute, "00"] if minute.len() == 2 => (*hour, *minute),
        _ => return None,
    };
    let (hour, minute) = (hour.parse::<u8>().ok()?, minute.parse::<u8>().ok().filter(|m| *m < 60)?);
    let hour = match (hour, half_day) {
        (1..=12, Some(half_day)) => hour % 12 + half_day,
        (24, None) if minute == 0 => 0,
        (..24, None) => hour,
        _ => return None,
    };
    Some(i64::from(hour) * 60 + i64::from(minute))
}
