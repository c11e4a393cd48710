//! Lists the facts in which the columns of one type differ.

use rustc_hash::FxHashMap;

use super::result::{Column, Row};
use crate::model::{Change, ChangeKind, Member, memory_changes};
use crate::words::counted;

/// The rows for these columns. Named fields are closed, unless `expand` is set or only their inside
/// tells two columns apart.
pub(super) fn rows_to_show(columns: &mut Vec<Column>, expand: bool) -> Vec<Row> {
    if !expand {
        let mut closed = columns.clone();
        closed.iter_mut().for_each(|column| close_fields(&mut column.layout.members));
        let rows = rows(&closed);
        let tells_apart =
            |a: usize, b: usize| rows.iter().any(|row| row.values[a] != row.values[b]);
        if (0..closed.len()).all(|a| (0..a).all(|b| tells_apart(a, b))) {
            *columns = closed;
            return rows;
        }
    }
    rows(columns)
}

/// Drops the inside of named fields.
fn close_fields(members: &mut [Member]) {
    for member in members {
        if member.is_transparent() {
            close_fields(&mut member.members)
        } else {
            (member.members, member.enumerators) = (Vec::new(), None)
        }
    }
}

/// The type's own facts, then its members' in the order in which they lie.
fn rows(columns: &[Column]) -> Vec<Row> {
    let paths: Vec<Vec<(String, &Member)>> =
        columns.iter().map(|column| column.layout.member_paths()).collect();
    let members: Vec<FxHashMap<&str, (usize, &Member)>> = paths
        .iter()
        .map(|paths| {
            paths
                .iter()
                .enumerate()
                .map(|(rank, (path, member))| (path.as_str(), (rank, *member)))
                .collect()
        })
        .collect();
    let mut values = FxHashMap::default();
    for (second, column) in columns.iter().enumerate() {
        for (first, earlier) in columns[..second].iter().enumerate() {
            for Change { kind, member, before, after } in
                memory_changes([&earlier.layout, &column.layout], [None; 2])
            {
                let cells =
                    values.entry((member, kind)).or_insert_with(|| vec![None; columns.len()]);
                (cells[first], cells[second]) = (Some(before.to_string()), Some(after.to_string()));
            }
        }
    }
    let in_each_column = |row: &Row| -> Vec<Option<(usize, &Member)>> {
        members.iter().map(|members| members.get(row.member.as_deref()?).copied()).collect()
    };
    let mut rows: Vec<Row> =
        values.into_iter().map(|((member, fact), values)| Row { member, fact, values }).collect();
    for row in
        rows.iter_mut().filter(|row| matches!(row.fact, ChangeKind::Mask | ChangeKind::Slots))
    {
        let found: Vec<Option<&Member>> =
            in_each_column(row).into_iter().map(|found| Some(found?.1)).collect();
        row.values = match row.fact {
            ChangeKind::Mask => {
                found.iter().map(|member| member.and_then(|member| member.mask.clone())).collect()
            }
            _ => slot_summaries(&found),
        };
    }
    // Of one member, the place comes before the size.
    rows.sort_by_cached_key(|row| {
        let rank = in_each_column(row).into_iter().flatten().map(|(rank, _)| rank).next();
        let is_size = row.member.is_some() && row.fact == ChangeKind::Size;
        (row.fact == ChangeKind::Enumerator, rank, row.member.clone(), is_size, row.fact)
    });
    rows
}

/// The length of each vtable or, where those agree, the first slot that does not.
fn slot_summaries(vptrs: &[Option<&Member>]) -> Vec<Option<String>> {
    let tables =
        || vptrs.iter().flatten().map(|vptr| &vptr.slots).filter(|slots| !slots.is_empty());
    let first_unlike = tables().next().and_then(|first| {
        let is_unlike =
            |index: &usize| tables().any(|slots| slots[*index].function != first[*index].function);
        tables()
            .all(|slots| slots.len() == first.len())
            .then(|| (0..first.len()).find(is_unlike))?
    });
    let summary = |vptr: &Member| match first_unlike {
        Some(index) => format!("[{index}] {}", vptr.slots[index].function),
        None => counted(vptr.slots.len() as u64, "slot"),
    };
    vptrs.iter().map(|vptr| vptr.filter(|vptr| !vptr.slots.is_empty()).map(summary)).collect()
}
