//! The values that `--set` writes to a live object.

use crate::error::{Error, Result, did_you_mean};
use crate::model::{Layout, Member, TypeClass};

/// One assignment, in code that holds nothing of the user's but a measured member's name and a
/// number.
#[derive(Clone)]
pub(super) struct Setting {
    pub given: String,
    pub path: String,
    pub value: String,
    /// An expression that holds if the member took the value.
    pub check: String,
}

/// The member that `path` names: `id`, or `when.sec` where `when` is expanded. A class's own comes
/// before a base's.
pub(super) fn find<'a>(layout: &'a Layout, path: &str) -> Option<&'a Member> {
    let named = layout.member_paths().into_iter().filter(|(own, member)| {
        !member.kind.is_base() && member.name.is_some() && own.rsplit("::").next() == Some(path)
    });
    named.min_by_key(|(own, _)| own.matches("::").count()).map(|(_, member)| member)
}

pub(super) fn unknown_member(name: &str, layouts: &[Layout]) -> Error {
    let names = layouts.iter().flat_map(Layout::leaves).filter_map(|member| member.name.as_deref());
    let advice = if name.contains('.') {
        "; a nested member needs --expand".to_owned()
    } else {
        did_you_mean(name, names)
    };
    Error::Input(format!("--set: no measured type has a member `{name}`{advice}"))
}

/// The assignments to those of the members that `layout` has.
pub(super) fn for_layout(
    layout: &Layout,
    set: &[(String, String)],
    is_cxx: bool,
) -> Result<Vec<Setting>> {
    let present = set.iter().filter_map(|(path, value)| Some((find(layout, path)?, path, value)));
    present.map(|(member, path, value)| setting(member, path, value, is_cxx)).collect()
}

fn setting(member: &Member, path: &str, value: &str, is_cxx: bool) -> Result<Setting> {
    let given = format!("{path}={value}");
    let refuse = |why: &str| Error::Input(format!("--set {given}: {why}"));
    let place = format!("layoutprobe_it->{path}");
    let (value, check) = match member.class.filter(|_| member.count.is_none()) {
        Some(TypeClass::Float) => {
            let number = value.parse().ok().filter(|number: &f64| number.is_finite());
            (
                format!("{:e}", number.ok_or_else(|| refuse("the value is not a number"))?),
                "1".to_owned(),
            )
        }
        Some(
            class @ (TypeClass::Signed
            | TypeClass::Unsigned
            | TypeClass::Bool
            | TypeClass::Enum
            | TypeClass::Pointer),
        ) => {
            let number = integer(value).ok_or_else(|| {
                refuse("the value must be an integer, a character such as 'a', true or false")
            })?;
            let bits = member.bits().end - member.bits().start;
            // Either reading of the bits will do, so that 0xff suits a `char` whatever its sign.
            if bits < 64 && !(-(1 << bits.saturating_sub(1))..1 << bits).contains(&number)
                || (class == TypeClass::Unsigned && number < 0)
            {
                return Err(refuse(&format!(
                    "the value does not fit {} bits of {}",
                    bits,
                    member.type_name.as_deref().unwrap_or("it")
                )));
            }
            let literal = format!("(long long){}ULL", number as u64);
            let needs_cast = class == TypeClass::Pointer || (class == TypeClass::Enum && is_cxx);
            let check = if class == TypeClass::Bool {
                format!("{place} == {literal}")
            } else {
                "1".to_owned()
            };
            (if needs_cast { format!("(__typeof__({place})){literal}") } else { literal }, check)
        }
        _ => return Err(refuse("only a scalar member can be set")),
    };
    Ok(Setting { given: given.clone(), path: path.to_owned(), value, check })
}

fn integer(text: &str) -> Option<i128> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude: u64 = match digits.as_bytes() {
        b"true" => 1,
        b"false" => 0,
        [b'\'', character, b'\''] | [character @ (b'a'..=b'z' | b'A'..=b'Z')] => {
            u64::from(*character)
        }
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16).ok()?,
        [b'0', b'b' | b'B', ..] => u64::from_str_radix(&digits[2..], 2).ok()?,
        _ => digits.parse().ok()?,
    };
    Some(if digits.len() < text.len() { -i128::from(magnitude) } else { i128::from(magnitude) })
        .filter(|number| *number >= i128::from(i64::MIN))
}
