//! Reads ISO 8601 as the Python hooks do. `Date.parse` would not agree with them: it takes a time
//! without a zone for local time, guesses at `01/02/2026`, and knows no basic format.

use time::{Date, Weekday};

/// The epoch milliseconds of a date with an optional time. Without a zone it is UTC.
pub(crate) fn parse_iso(text: &str) -> Option<f64> {
    let mut text = Cursor(text);
    let midnight = text.day()?.midnight().as_utc().unix_timestamp() as f64 * 1000.0;
    let mut after_date = text.0.chars();
    if after_date.next().is_none() {
        return Some(midnight);
    }
    text.0 = after_date.as_str();
    let (time, offset) = (text.clock()?, text.zone()?);
    text.0.is_empty().then_some(midnight + time - offset)
}

struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix).map(|rest| self.0 = rest).is_some()
    }

    /// A number of exactly `digits` digits after `separator`. Anything else is left unread.
    fn field(&mut self, separator: &str, digits: usize) -> Option<i32> {
        let (field, rest) = self.0.strip_prefix(separator)?.split_at_checked(digits)?;
        let number = field.parse().ok().filter(|_| field.bytes().all(|byte| byte.is_ascii_digit()))?;
        self.0 = rest;
        Some(number)
    }

    /// A calendar date or a week date.
    fn day(&mut self) -> Option<Date> {
        let year = self.field("", 4).filter(|&year| year > 0)?;
        let dash = if self.eat("-") { "-" } else { "" };
        if let Some(week) = self.field("W", 2) {
            let weekday = Some(self.field(dash, 1).unwrap_or(1)).filter(|day| (1..=7).contains(day))?;
            return Date::from_iso_week_date(year, week as u8, Weekday::Sunday.nth_next(weekday as u8)).ok();
        }
        let month = (self.field("", 2)? as u8).try_into().ok()?;
        Date::from_calendar_date(year, month, self.field(dash, 2)? as u8).ok()
    }

    /// Hours, and as much as there is of minutes, seconds and their fraction, in milliseconds.
    fn clock(&mut self) -> Option<f64> {
        let hours = self.field("", 2)?;
        let colon = if self.0.starts_with(':') { ":" } else { "" };
        let [minutes, seconds] = [(); 2].map(|()| self.field(colon, 2).unwrap_or(0));
        let mut ms = f64::from((hours * 60 + minutes) * 60 + seconds) * 1000.0;
        if self.eat(".") || self.eat(",") {
            let mut unit = 100.0;
            ms += unit * f64::from(self.field("", 1)?);
            while let Some(digit) = self.field("", 1) {
                unit /= 10.0;
                ms += unit * f64::from(digit);
            }
        }
        (hours < 24 && minutes < 60 && seconds < 60).then_some(ms)
    }

    /// How far the zone is ahead of UTC, in milliseconds.
    fn zone(&mut self) -> Option<f64> {
        self.eat(" ");
        if self.eat("+") {
            self.clock()
        } else if self.eat("-") {
            self.clock().map(|behind| -behind)
        } else {
            (self.0.is_empty() || self.eat("Z") || self.eat("z")).then_some(0.0)
        }
    }
}
