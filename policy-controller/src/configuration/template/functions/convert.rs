//! Numbers, base64, JSON and YAML.

use base64::{
    Engine, alphabet,
    engine::{GeneralPurpose, GeneralPurposeConfig, general_purpose::STANDARD},
};
use serde_json::Value as Json;

use super::{
    super::yaml::{self, Dialect},
    ANY, Call, Fault, Function, Outcome, Value, derives, passes,
};

pub const FUNCTIONS: &[Function] = &[
    derives("toInt", 1..=1, |call| Ok(to_int(call.value(0)?).into())),
    derives("atoi", 1..=1, |call| Ok(Value::Int(call.text(0)?.parse().unwrap_or(0)))),
    passes("toBool", 1..=1, |call| match call.value(0)? {
        Value::Bool(value) => Ok((*value).into()),
        _ => Ok(matches!(call.text(0)?, "1" | "t" | "T" | "true" | "True" | "TRUE").into()),
    }),
    passes("toLiteral", 1..=1, |call| {
        if call.bytes(0)?.contains(&b'\n') {
            return Err(Fault::Invalid("a literal cannot contain a line break"));
        }
        call.value(0).cloned()
    }),
    derives("add", 0..=ANY, |call| Ok(call.arguments.iter().map(to_int).fold(0, i64::wrapping_add).into())),
    derives("mul", 1..=ANY, |call| Ok(call.arguments.iter().map(to_int).fold(1, i64::wrapping_mul).into())),
    derives("sub", 2..=2, |call| Ok(to_int(call.value(0)?).wrapping_sub(to_int(call.value(1)?)).into())),
    derives("div", 2..=2, |call| match to_int(call.value(1)?) {
        0 => Err(Fault::Invalid("division by zero")),
        divisor => Ok(to_int(call.value(0)?).wrapping_div(divisor).into()),
    }),
    derives("round", 2..=3, round),
    derives("base64enc b64enc", 1..=1, |call| Ok(STANDARD.encode(call.bytes(0)?).into())),
    derives("base64dec b64dec", 1..=1, |call| Ok(decode(call.bytes(0)?))),
    derives("toJson mustToJson toJSON mustToJSON", 1..=1, |call| {
        Ok(to_json(&call.value(0)?.to_json()).into())
    }),
    derives("toRawJson mustToRawJson toRawJSON mustToRawJSON", 1..=1, |call| {
        Ok(to_raw_json(&call.value(0)?.to_json()).into())
    }),
    derives("fromJson fromJSON", 1..=1, |call| Ok(from_json(call.bytes(0)?).unwrap_or_default())),
    derives("mustFromJson mustFromJSON", 1..=1, |call| {
        from_json(call.bytes(0)?).ok_or(Fault::Invalid("the text is not valid JSON"))
    }),
    derives("toYaml toYAML", 1..=1, |call| {
        let text = yaml::write(&call.value(0)?.to_json(), Dialect::Template);
        Ok(text.strip_suffix('\n').unwrap_or(&text).into())
    }),
    derives("fromYaml fromYAML", 1..=1, |call| {
        Ok(Value::from(&yaml::read(call.bytes(0)?, Dialect::Template).map_err(Fault::Yaml)?))
    }),
];

/// Anything that is not a number counts as 0.
pub fn to_int(value: &Value) -> i64 {
    match value {
        Value::Int(value) => *value,
        Value::Float(value) => *value as i64,
        Value::Bool(value) => (*value).into(),
        Value::Text(text) => {
            let text = str::from_utf8(text).unwrap_or_default();
            let decimal =
                text.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|b| b.is_ascii_digit()));
            let whole = yaml::integer(decimal.map_or(text, |(whole, _)| whole));
            whole.and_then(|whole| whole.try_into().ok()).unwrap_or(0)
        }
        _ => 0,
    }
}

fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(value) => *value,
        Value::Text(_) => value.printed_text().parse().unwrap_or(0.0),
        other => to_int(other) as f64,
    }
}

/// The arguments are a number, decimal places, and the fraction from which to round up.
fn round(call: &mut Call) -> Outcome {
    let scale = 10f64.powf(call.int(1)? as f64);
    let scaled = to_float(call.value(0)?) * scale;
    let rounds_up = scaled.fract() >= call.arguments.get(2).map_or(0.5, to_float);
    Ok(Value::Float(if rounds_up { scaled.ceil() } else { scaled.floor() } / scale))
}

/// Bad input decodes to an error's text, which policies test for.
fn decode(encoded: &[u8]) -> Value {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    let is_break = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let joined: Vec<u8> = encoded.iter().copied().filter(|byte| !is_break(byte)).collect();
    LENIENT.decode(&joined).map(Value::from).unwrap_or_else(|_| {
        let is_legal = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte) || is_break(byte);
        let at = encoded.iter().position(|byte| !is_legal(byte)).unwrap_or(encoded.len() - joined.len() % 4);
        format!("illegal base64 data at input byte {at}").into()
    })
}

fn to_raw_json(value: &Json) -> String {
    value.to_string().replace('\u{2028}', r"\u2028").replace('\u{2029}', r"\u2029")
}

/// Go escapes what HTML would interpret.
pub fn to_json(value: &Json) -> String {
    to_raw_json(value).replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026")
}

/// Go reads every JSON number as a float.
fn from_json(text: &[u8]) -> Option<Value> {
    Some(Value::from_json(&serde_json::from_slice(text).ok()?, |number| number.as_f64().map(Value::Float)))
}
