//! Sprig's dates, always in UTC. A layout is Go's reference time, `Mon Jan 2 15:04:05 MST 2006`.

use k8s_openapi::jiff::{
    Span, Timestamp, Zoned, civil,
    fmt::strtime,
    tz::{Offset, TimeZone},
};

use super::{Call, Fault, Function, Outcome, Value, derives, limits, passes};

/// The first of January of the year 1.
const ZERO: Timestamp = Timestamp::constant(-62_135_596_800, 0);

pub const FUNCTIONS: &[Function] = &[
    passes("now", 0..=0, |_| Ok(Value::Time(Timestamp::now()))),
    derives("date", 2..=2, |call| {
        let time = match call.value(1)? {
            Value::Time(time) => *time,
            Value::Int(seconds) => Timestamp::from_second(*seconds).map_err(|_| OUT_OF_RANGE)?,
            _ => Timestamp::now(),
        };
        Ok(format(layout(call, 0)?, time).into())
    }),
    derives("toDate", 2..=2, |call| Ok(Value::Time(parse(layout(call, 0)?, call.text(1)?).unwrap_or(ZERO)))),
    derives("mustToDate", 2..=2, |call| {
        parse(layout(call, 0)?, call.text(1)?)
            .map(Value::Time)
            .ok_or(Fault::Invalid("the date does not fit the layout"))
    }),
];

pub const METHODS: &[Function] = &[
    passes("UTC Local", 1..=1, |call| call.value(0).cloned()),
    derives("Format", 2..=2, |call| Ok(format(layout(call, 1)?, time(call, 0)?).into())),
    derives("Unix", 1..=1, |call| Ok(time(call, 0)?.as_second().into())),
    derives("UnixMilli", 1..=1, |call| Ok(time(call, 0)?.as_millisecond().into())),
    derives("Year", 1..=1, |call| Ok(Value::Int(utc(time(call, 0)?).year().into()))),
    derives("Day", 1..=1, |call| Ok(Value::Int(utc(time(call, 0)?).day().into()))),
    derives("Hour", 1..=1, |call| Ok(Value::Int(utc(time(call, 0)?).hour().into()))),
    derives("Minute", 1..=1, |call| Ok(Value::Int(utc(time(call, 0)?).minute().into()))),
    passes("IsZero", 1..=1, |call| Ok((time(call, 0)? == ZERO).into())),
    passes("Before", 2..=2, |call| Ok((time(call, 0)? < time(call, 1)?).into())),
    passes("After", 2..=2, |call| Ok((time(call, 0)? > time(call, 1)?).into())),
    passes("Equal", 2..=2, |call| Ok((time(call, 0)? == time(call, 1)?).into())),
    derives("AddDate", 4..=4, add_date),
];

const OUT_OF_RANGE: Fault = Fault::Invalid("the date is out of range");

/// Each part of a layout with its `strftime` form. Where one starts like another, the longer is first.
#[rustfmt::skip]
const PARTS: &[(&str, &str)] = &[
    ("January", "%B"), ("Jan", "%b"), ("Monday", "%A"), ("Mon", "%a"), ("_2006", "_%Y"), ("2006", "%Y"),
    ("002", "%j"), ("01", "%m"), ("02", "%d"), ("03", "%I"), ("04", "%M"), ("05", "%S"), ("06", "%y"),
    ("15", "%H"), ("_2", "%e"), ("1", "%-m"), ("2", "%-d"), ("3", "%-I"), ("4", "%-M"), ("5", "%-S"),
    ("PM", "%p"), ("pm", "%P"), ("MST", "UTC"), ("-07:00", "%:z"), ("-0700", "%z"), ("-07", "+00"),
    ("Z07:00", "Z"), ("Z0700", "Z"), ("Z07", "Z"), ("%", "%%"),
];

fn time(call: &Call, index: usize) -> Result<Timestamp, Fault> {
    match call.value(index)? {
        Value::Time(time) => Ok(*time),
        other => Err(other.is_not("time")),
    }
}

fn layout<'a>(call: &Call<'a>, index: usize) -> Result<&'a str, Fault> {
    limits::check_items(call.bytes(index)?.len())?;
    call.text(index)
}

fn utc(time: Timestamp) -> Zoned {
    time.to_zoned(TimeZone::UTC)
}

pub fn time_text(time: Timestamp) -> String {
    format("2006-01-02 15:04:05.999999999 -0700 MST", time)
}

/// Splits a layout into its parts, each with its `strftime` form. A fraction of a second has none.
fn parts(mut layout: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    std::iter::from_fn(move || {
        let digits =
            layout.strip_prefix(['.', ',']).unwrap_or_default().bytes().take_while(u8::is_ascii_digit);
        let is_fraction = [b'0', b'9'].iter().any(|digit| digits.clone().all(|other| other == *digit));
        let (length, form) = match (digits.count(), PARTS.iter().find(|(part, _)| layout.starts_with(part))) {
            (count @ 1.., _) if is_fraction => (count + 1, None),
            (_, Some((part, form))) => (part.len(), Some(*form)),
            (_, None) => {
                layout.chars().next().map(char::len_utf8).map(|length| (length, layout.get(..length)))?
            }
        };
        let (part, rest) = layout.split_at_checked(length)?;
        layout = rest;
        Some((part, form))
    })
}

fn format(layout: &str, time: Timestamp) -> String {
    let time = utc(time);
    let write = |(part, form): (&str, Option<&str>)| match form {
        Some(form) => strtime::format(form, &time).unwrap_or_default(),
        None => {
            let nanoseconds = format!("{:09}", time.subsec_nanosecond());
            let fraction: String = part.chars().take(1).chain(nanoseconds.chars()).take(part.len()).collect();
            if part.ends_with('0') {
                &fraction
            } else {
                fraction.trim_end_matches('0').trim_end_matches(['.', ','])
            }
            .to_owned()
        }
    };
    parts(layout).map(write).collect()
}

fn parse(layout: &str, text: &str) -> Option<Timestamp> {
    let forms = parts(layout).map(|(part, form)| match part {
        // Go accepts a fraction whether or not the layout has one.
        "05" => "%S%.f",
        "MST" if text.contains("GMT") => "GMT",
        "Z07:00" if !text.contains('Z') => "%:z",
        "Z0700" if !text.contains('Z') => "%z",
        _ => form.unwrap_or_default(),
    });
    let found = strtime::parse(forms.collect::<String>(), text).ok()?;
    let date = found.to_date().or_else(|_| {
        civil::Date::new(found.year().unwrap_or(0), found.month().unwrap_or(1), found.day().unwrap_or(1))
    });
    let time = date.ok()?.to_datetime(found.to_time().unwrap_or_default());
    found.offset().unwrap_or(Offset::UTC).to_timestamp(time).ok()
}

/// A day that its month lacks runs over into the next, as in Go.
fn add_date(call: &mut Call) -> Outcome {
    let (start, years, months, days) = (utc(time(call, 0)?), call.int(1)?, call.int(2)?, call.int(3)?);
    let moved = || {
        let span = Span::new();
        let months = span.try_months(years.saturating_mul(12).saturating_add(months))?;
        let days = span.try_days(days.saturating_add(i64::from(start.day()) - 1))?;
        start.first_of_month()?.checked_add(months)?.checked_add(days)
    };
    moved().map(|time| Value::Time(time.timestamp())).map_err(|_| OUT_OF_RANGE)
}
