//! Layouts as one CSV table.

use super::rows::{Item, Row, SlotLine, rows};
use super::{Options, facts};
use crate::model::{Evidence, HeapBlock, Layout, Member, Report};
use crate::report::grid::{Grid, row};
use crate::report::words::or_empty;
use crate::words::joined;

const HEADINGS: &str = "target,type,kind,member,member_type,depth,offset,size,align,bit_offset,\
    bit_size,mask,padding,evidence,file,line,remarks";

/// The cells of one line after its target and type.
#[derive(Default)]
struct Record {
    kind: &'static str,
    member: String,
    member_type: String,
    depth: Option<u64>,
    offset: Option<u64>,
    size: Option<u64>,
    align: Option<u64>,
    bit_offset: Option<u64>,
    bit_size: Option<u64>,
    mask: String,
    padding: Option<u64>,
    evidence: Option<Evidence>,
    file: String,
    line: Option<u64>,
    remarks: String,
}

impl Record {
    fn cells(self, target: &str, type_name: &str) -> Vec<String> {
        let numbers =
            [self.depth, self.offset, self.size, self.align, self.bit_offset, self.bit_size];
        let evidence = or_empty(self.evidence.map(Evidence::name));
        let mut cells = row![target, type_name, self.kind, self.member, self.member_type];
        cells.extend(numbers.map(or_empty));
        cells.extend([self.mask, or_empty(self.padding), evidence]);
        cells.extend([self.file, or_empty(self.line), self.remarks]);
        cells
    }
}

/// The report as CSV: a line for each type, then one for each of its members, gaps and vtable
/// slots.
pub fn csv(report: &Report, options: &Options) -> String {
    let allocators = facts::allocators(report.targets.iter().flat_map(|target| &target.types));
    let mut grid = Grid::new(HEADINGS.split(','));
    for allocator in &allocators {
        grid = grid.group(allocator, &["requested", "usable", "footprint", "evidence"]);
    }
    for target in &report.targets {
        for layout in options.ordered(&target.types) {
            let mut cells = type_record(layout).cells(&target.target, &layout.name);
            cells.extend(
                allocators
                    .iter()
                    .flat_map(|name| facts::block(layout, name).map(heap).unwrap_or_default()),
            );
            grid.push(cells);
            if !options.summary {
                row_records(layout, options)
                    .into_iter()
                    .for_each(|row| grid.push(row.cells(&target.target, &layout.name)));
            }
        }
        for entry in &target.skipped {
            let record =
                Record { kind: "skipped", remarks: entry.reason.to_string(), ..Record::default() };
            grid.push(record.cells(&target.target, &entry.name));
        }
    }
    grid.csv()
}

fn heap(block: &HeapBlock) -> [String; 4] {
    [
        block.requested.to_string(),
        block.usable.to_string(),
        or_empty(block.footprint),
        block.evidence.name().to_owned(),
    ]
}

fn type_record(layout: &Layout) -> Record {
    Record {
        kind: layout.kind.name(),
        depth: Some(0),
        size: Some(layout.size),
        align: layout.align,
        padding: Some(layout.padding),
        evidence: Some(layout.evidence),
        file: layout.file.clone().unwrap_or_default(),
        line: layout.line,
        remarks: joined(&layout.notes, "; "),
        ..Record::default()
    }
}

fn row_records(layout: &Layout, options: &Options) -> Vec<Record> {
    let mut records = Vec::new();
    let mut enclosing = Vec::new();
    for row in rows(layout, options) {
        enclosing.truncate(row.depth);
        let record = row_record(&row, &enclosing, layout);
        let slot_record = |slot: SlotLine| Record {
            kind: "slot",
            member: slot.index,
            member_type: slot.function,
            depth: Some(row.depth as u64 + 2),
            remarks: slot.remark,
            ..Record::default()
        };
        records.push(record);
        records.extend(row.slots().into_iter().map(slot_record));
        enclosing.extend(row.member());
    }
    records
}

fn row_record(row: &Row, enclosing: &[&Member], layout: &Layout) -> Record {
    let bits = Some(row.member().map_or(row.bits(), Member::bits)).filter(|_| row.is_bits());
    let common = Record {
        depth: Some(row.depth as u64 + 1),
        bit_offset: bits.as_ref().map(|bits| bits.start),
        bit_size: bits.as_ref().map(|bits| bits.end - bits.start),
        evidence: Some(row.member().and_then(|member| member.evidence).unwrap_or(layout.evidence)),
        remarks: row.remarks_with_line(),
        ..Record::default()
    };
    let mut path: String = enclosing.iter().filter_map(|outer| path_step(outer)).collect();
    match row.item {
        Item::Member(member) => {
            path.push_str(member.label());
            Record {
                kind: member.kind.name(),
                member: path,
                member_type: row.type_name(),
                offset: Some(member.offset),
                size: Some(member.size),
                align: member.align,
                // Without the prefix a spreadsheet reads `1e03` as 1000.
                mask: member.mask.as_ref().map(|mask| format!("0x{mask}")).unwrap_or_default(),
                ..common
            }
        }
        Item::Gap(gap) => {
            let kind = match (row.is_inner, row.is_bits(), gap.is_tail) {
                (true, ..) => "inner_padding",
                (_, true, _) => "spare_bits",
                (_, _, true) => "tail_padding",
                _ => "hole",
            };
            Record { kind, offset: Some(gap.offset()), size: Some(gap.size()), ..common }
        }
    }
}

fn path_step(outer: &Member) -> Option<String> {
    let name = outer.name.as_deref()?;
    Some(match outer.count {
        _ if outer.kind.is_base() => format!("{name}::"),
        Some(_) => format!("{name}[0]."),
        None => format!("{name}."),
    })
}
