//! Writes an order as code: for the compiler, which proves it, and for the reader.

use rustc_hash::FxHashSet;

use super::recipe::{Packing, Recipe};
use crate::config::ExtraType;
use crate::model::{Member, MemberKind, TypeClass, own_name, unqualified, without_keyword};

/// What a rebuilt type calls the member of this number. The user's own names may since have become
/// macros.
pub(super) fn field_name(number: usize) -> String {
    format!("layoutprobe_m{number}")
}

fn attributes(is_packed: bool, align: Option<u64>) -> String {
    let list: Vec<String> = is_packed
        .then(|| "packed".to_owned())
        .into_iter()
        .chain(align.map(|to| format!("aligned({to})")))
        .collect();
    if list.is_empty() { String::new() } else { format!(" __attribute__(({}))", list.join(", ")) }
}

/// What follows a bit-field's name.
fn width(member: &Member) -> String {
    member
        .declared_bit_size
        .or(member.bit_size)
        .map(|bits| format!(" : {bits}"))
        .unwrap_or_default()
}

/// A member's declaration, given its type and name as `declarator`.
fn field(recipe: &Recipe, member: &Member, declarator: &str) -> String {
    let overlap = if member.data_size.is_some() { "[[no_unique_address]] " } else { "" };
    format!(
        "{overlap}{declarator}{}{};",
        width(member),
        attributes(recipe.packs(member), recipe.declared_align(member))
    )
}

/// What stands before and behind the members in `head { members } tail;`, with the recipe's
/// packing and alignment.
fn frame(recipe: &Recipe, head: &str, tail: &str) -> (String, String) {
    let attributes =
        attributes(matches!(recipe.packing, Packing::Whole { .. }), recipe.record_align());
    let (push, pop) = match recipe.packing {
        Packing::Pragma(most) => (format!("#pragma pack(push, {most})\n"), "#pragma pack(pop)\n"),
        _ => (String::new(), ""),
    };
    (format!("{push}{head} {{\n"), format!("}}{attributes}{tail};\n{pop}"))
}

/// A type called `name` with the bases, vptr and member types of the original, which code names as
/// `spelling`.
pub(super) fn rebuilt(
    recipe: &Recipe,
    spelling: &str,
    name: &str,
    members: &[(usize, &Member)],
) -> ExtraType {
    let layout = recipe.layout;
    let original = format!("{name}_original");
    let mut code = format!("typedef {spelling} {original};\n");
    let mut body = String::new();
    if layout.members.iter().any(|member| member.kind == MemberKind::Vptr) {
        body += "    virtual void layoutprobe_function();\n";
    }
    for (number, member) in members {
        let type_name = match &member.name {
            Some(own) if layout.language.is_cxx() => format!("__decltype({original}::{own})"),
            _ if member.kind == MemberKind::BitField => bit_field_type(member, recipe).to_owned(),
            Some(own) => format!("__typeof__((({original} *)0)->{own})"),
            // Nothing names an anonymous member's type, and only its size and alignment bear on its
            // neighbours.
            None => format!(
                "struct {{ char layoutprobe_bytes[{}]; }}{}",
                member.size,
                attributes(false, Some(recipe.type_align(member)))
            ),
        };
        code.extend(
            member.name.iter().filter(|own| *own != "defined").map(|own| format!("#undef {own}\n")),
        );
        body += &format!(
            "    {}\n",
            field(recipe, member, &format!("{type_name} {}", field_name(*number)))
        );
    }
    let bases: Vec<String> = layout
        .members
        .iter()
        .filter(|member| member.kind.is_base())
        .map(|base| base_specifier(base, &original))
        .collect();
    let head = if bases.is_empty() {
        format!("struct {name}")
    } else {
        format!("struct {name} : {}", bases.join(", "))
    };
    let (opening, closing) = frame(recipe, &head, "");
    let definition = opening + &body + &closing;
    if layout.members.iter().any(|member| member.kind == MemberKind::Vtordisp) {
        code += &format!("#pragma vtordisp(push, 2)\n{definition}#pragma vtordisp(pop)\n");
    } else {
        code += &definition;
    }
    ExtraType { name: name.to_owned(), declarations: code, expression: format!("struct {name}") }
}

/// Assertions that no member of the original aligns to more than its copy in `name`, which has the
/// declared order. A member can happen to lie where an alignment that the debug info lacks would
/// put it.
pub(super) fn alignment_checks(
    recipe: &Recipe,
    name: &str,
    members: &[(usize, &Member)],
) -> String {
    let keyword = if recipe.layout.language.is_cxx() {
        "static_assert"
    } else {
        "__extension__ _Static_assert"
    };
    let check = |(number, member): &(usize, &Member)| {
        let own = member.name.as_ref().filter(|_| member.kind == MemberKind::Field)?;
        let copy = format!("__alignof__(((struct {name} *)0)->{})", field_name(*number));
        let original = format!("__alignof__((({name}_original *)0)->{own})");
        Some(format!(
            "{keyword}({copy} >= {original}, \"{own} has an alignment that the debug info \
             omits\");\n"
        ))
    };
    format!(
        "#if !defined __cplusplus || __cplusplus >= 201103L\n{}#endif\n",
        members.iter().filter_map(check).collect::<String>()
    )
}

/// C has no `typeof` for a bit-field, so its type goes by name, or where it has none by size.
fn bit_field_type<'a>(member: &'a Member, recipe: &Recipe) -> &'a str {
    let is_name = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "_$ ".contains(c));
    member.type_name.as_deref().filter(is_name).unwrap_or(match member.type_size {
        Some(1) => "char",
        Some(2) => "short",
        Some(8) => "long long",
        _ if recipe.target.pointer_size < 4 => "long",
        _ => "int",
    })
}

fn base_specifier(base: &Member, original: &str) -> String {
    let sharing = if base.kind == MemberKind::VirtualBase { "virtual " } else { "" };
    let name = base.label();
    if !name.contains(['(', '{']) {
        return format!("{sharing}::{name}");
    }
    // A base in an anonymous namespace still has its own name inside the class.
    format!("{sharing}{original}::{}", own_name(name))
}

/// The declaration to show, and the numbers of its lines that mark a `moved` member.
pub(super) fn declaration(
    recipe: &Recipe,
    members: &[(usize, &Member)],
    moved: &FxHashSet<usize>,
) -> (String, Vec<usize>) {
    let layout = recipe.layout;
    let name = unqualified(without_keyword(&layout.name));
    let has_bases = layout.members.iter().any(|member| member.kind.is_base());
    let bases = if has_bases { " : /* bases as before */" } else { "" };
    let (mut code, closing) = match layout.spelling.as_deref() == Some(name) {
        true if !layout.language.is_cxx() => frame(recipe, "typedef struct", &format!(" {name}")),
        _ => frame(recipe, &format!("{} {name}{bases}", layout.kind.name()), ""),
    };
    if layout.members.iter().any(|member| member.kind == MemberKind::Vptr) {
        code += "    // virtual functions as before\n";
    }
    let lines = Vec::from_iter(members.iter().map(|(number, member)| {
        (field(recipe, member, &typed_name(member)), moved.contains(number))
    }));
    let marked = lines.iter().filter(|(_, is_moved)| *is_moved);
    let width = marked.map(|(line, _)| line.chars().count()).max().unwrap_or(0).min(60);
    let mut moved_lines = Vec::new();
    for (number, (line, is_moved)) in (code.lines().count()..).zip(lines) {
        moved_lines.extend(is_moved.then_some(number));
        code += &match is_moved {
            true => format!("    {line:width$}  // moved\n"),
            false => format!("    {line}\n"),
        };
    }
    (code + &closing, moved_lines)
}

/// `char route[30]`, or for an anonymous member its whole definition.
fn typed_name(member: &Member) -> String {
    let Some(name) = &member.name else {
        let keyword = if member.class == Some(TypeClass::Union) { "union" } else { "struct" };
        let inside: String = member
            .members
            .iter()
            .map(|inner| format!("{}{}; ", typed_name(inner), width(inner)))
            .collect();
        return format!("{keyword} {{ {inside}}}");
    };
    let type_name = member.type_name.as_deref().unwrap_or_default();
    let (before, after) = type_name.split_at(name_place(type_name));
    let before = before.trim_end();
    format!("{before}{}{name}{after}", if before.ends_with(['*', '&', '^']) { "" } else { " " })
}

/// Where a declarator's name goes in a type: in `int (*[3])(char)`, behind the star.
fn name_place(type_name: &str) -> usize {
    let mut depth: usize = 0;
    for (index, c) in type_name.char_indices() {
        let groups_a_pointer = || {
            let inside = type_name[index + 1..].split(['(', ')']).next().unwrap_or_default();
            let follows_a_word =
                type_name[..index].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            inside.starts_with(['*', '&', '^']) || (inside.contains("::*") && !follows_a_word)
        };
        match c {
            '[' | ')' if depth == 0 => return index,
            '(' if depth == 0 && groups_a_pointer() => {}
            '(' | '<' | '{' => depth += 1,
            ')' | '>' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    type_name.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_go_where_c_wants_them() {
        for (type_name, expected) in [
            ("char[2][3]", "char x[2][3]"),
            ("const void *", "const void *x"),
            ("char *const", "char *const x"),
            ("int (*[3])(char)", "int (*x[3])(char)"),
            ("int (*(*)(int))[4]", "int (*(*x)(int))[4]"),
            ("void (app::D::*)()", "void (app::D::*x)()"),
            ("std::function<void (int[2])>", "std::function<void (int[2])> x"),
            ("_Atomic(int *)", "_Atomic(int *) x"),
            ("(anonymous namespace)::A[2]", "(anonymous namespace)::A x[2]"),
        ] {
            let member = Member {
                name: Some("x".into()),
                type_name: Some(type_name.into()),
                ..Member::default()
            };
            assert_eq!(typed_name(&member), expected);
        }
    }
}
