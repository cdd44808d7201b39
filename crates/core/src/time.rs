//! The one date format that we write. A date crate would add 160 KB to the WASM module.

use crate::Io;

const DAY_MS: u64 = 86_400_000;
/// Counting years from March puts the leap day last. This many days lie between 0000-03-01 and the epoch.
const EPOCH_DAY: u64 = 719_468;

fn days_before(year: u64) -> u64 {
    year * 365 + year / 4 - year / 100 + year / 400
}

/// Epoch milliseconds as `Date.prototype.toISOString` writes them.
pub fn iso(ms: u64) -> String {
    let days = ms / DAY_MS + EPOCH_DAY;
    let mut year = days / 365;
    while days_before(year) > days {
        year -= 1;
    }
    let day_of_year = days - days_before(year);
    let from_march = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * from_march + 2) / 5 + 1;
    let (year, month) = if from_march < 10 { (year, from_march + 3) } else { (year + 1, from_march - 9) };
    let (hour, minute, second) = (ms / 3_600_000 % 24, ms / 60_000 % 60, ms / 1000 % 60);
    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{:03}Z", ms % 1000)
}

/// Whether `text` has the shape that [`iso`] writes. Such texts sort as their times do.
pub(crate) fn is_iso(text: &str) -> bool {
    const SHAPE: &[u8] = b"0000-00-00T00:00:00.000Z";
    let fits = |(byte, &shape): (u8, &u8)| if shape == b'0' { byte.is_ascii_digit() } else { byte == shape };
    text.len() == SHAPE.len() && text.bytes().zip(SHAPE).all(fits)
}

/// Measures a wait. It keeps moving when someone sets the clock back.
pub(crate) struct Stopwatch {
    last: u64,
    elapsed: u64,
}

impl Stopwatch {
    pub(crate) fn start(io: &Io) -> Self {
        Self { last: io.now(), elapsed: 0 }
    }

    pub(crate) fn elapsed_ms(&mut self, io: &Io) -> u64 {
        let now = io.now();
        self.elapsed += now.saturating_sub(std::mem::replace(&mut self.last, now));
        self.elapsed
    }

    pub(crate) async fn sleep(&mut self, io: &Io, ms: u64) -> crate::Result<()> {
        let at_least = self.elapsed_ms(io) + ms;
        io.sleep(ms).await?;
        self.elapsed = self.elapsed_ms(io).max(at_least);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_dates_around_leap_days() {
        for (ms, text) in [
            (0, "1970-01-01T00:00:00.000Z"),
            (951_868_799_999, "2000-02-29T23:59:59.999Z"),
            (1_798_761_599_001, "2026-12-31T23:59:59.001Z"),
            (4_107_542_400_000, "2100-03-01T00:00:00.000Z"),
        ] {
            assert_eq!(iso(ms), text);
            assert!(is_iso(text));
        }
        assert!(!is_iso("2026-12-31T23:59:59+0200"));
    }
}
