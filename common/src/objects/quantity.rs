//! Kubernetes quantities, such as `500m` and `1Gi`.

/// The value in billionths, the finest unit that Kubernetes keeps. `None` if the text is no
/// quantity, or too large for any real one.
pub fn nanos(text: &str) -> Option<i128> {
    let number_end = text.find(|c: char| !matches!(c, '0'..='9' | '.' | '+' | '-')).unwrap_or(text.len());
    let (number, suffix) = text.split_at(number_end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if !fraction.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;

    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].into_iter().zip(1..).find(|(unit, _)| *unit == suffix);
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
        .into_iter()
        .zip(-3..)
        .find(|(unit, _)| *unit == suffix);
    let (factor, exponent): (i128, i32) = match (binary, decimal) {
        (Some((_, power)), _) => (1024i128.pow(power), 0),
        (_, Some((_, power))) => (1, 3 * power),
        _ => (1, suffix.strip_prefix(['e', 'E'])?.parse().ok()?),
    };
    let shift = exponent.checked_add(9)?.checked_sub(fraction.len().try_into().ok()?)?;
    let (scaled, ten_power) = (digits.checked_mul(factor)?, 10i128.checked_pow(shift.unsigned_abs())?);
    if shift >= 0 {
        scaled.checked_mul(ten_power)
    } else {
        // Kubernetes rounds away from zero.
        Some(scaled / ten_power + (scaled % ten_power).signum())
    }
}

/// Whether both are quantities of the same value.
pub fn equal(a: &str, b: &str) -> bool {
    nanos(a).is_some_and(|a| Some(a) == nanos(b))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spellings_of_one_value_are_equal() {
        for (a, b) in [
            ("1Gi", "1024Mi"),
            ("0.5", "500m"),
            ("1e3", "1k"),
            (".5Ki", "512"),
            ("1E", "1e18"),
            ("0.1n", "1n"),
        ] {
            assert!(equal(a, b), "{a} = {b}");
        }
        for (a, b) in [("1G", "1Gi"), ("", ""), ("x", "x"), ("1K", "1k"), (".-5", "-.5"), ("1e999", "1e999")]
        {
            assert!(!equal(a, b), "{a} != {b}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded!())]

        #[test]
        fn a_unit_is_its_factor(n in 0..1_000_000i64) {
            prop_assert_eq!(nanos(&format!("{n}Mi")), nanos(&(n << 20).to_string()));
            prop_assert_eq!(nanos(&format!("{n}k")), nanos(&format!("{n}000000m")));
        }

        #[test]
        fn a_sign_negates_any_text(text in "[0-9.]{0,45}(Ei|m|e-?[0-9]{1,10})?") {
            prop_assert_eq!(nanos(&format!("-{text}")), nanos(&text).map(|value| -value));
        }
    }

    #[test]
    fn no_input_panics() {
        let samples = ["1.5Gi", "-12e+18", "+.999999999n", "9223372036854775807Ei"];
        crate::fuzz!(samples, |bytes| _ = nanos(&String::from_utf8_lossy(bytes)));
    }
}
