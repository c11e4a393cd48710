//! Lays JSON out so that one change is one line of a diff.

use std::io::{Result, Write};

/// Starts a line for each key of the outermost object and for each object in a list.
#[derive(Default)]
pub struct RowPerLine {
    objects: usize,
    /// For each open list, whether it holds objects.
    lists: Vec<bool>,
    /// Whether a list's element that is not its first is due.
    after_comma: bool,
}

fn new_line<W: ?Sized + Write>(out: &mut W, level: usize) -> Result<()> {
    out.write_all(b"\n")?;
    (0..level).try_for_each(|_| out.write_all(b"  "))
}

impl serde_json::ser::Formatter for RowPerLine {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.lists.push(false);
        out.write_all(b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> Result<()> {
        self.after_comma = !first;
        out.write_all(if first { b"" } else { b"," })
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        if self.lists.pop() == Some(true) {
            new_line(out, self.objects)?;
        }
        out.write_all(b"]")
    }

    fn begin_string<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        out.write_all(if std::mem::take(&mut self.after_comma) { b" \"" } else { b"\"" })
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.objects += 1;
        self.after_comma = false;
        if let Some(holds_objects) = self.lists.last_mut() {
            *holds_objects = true;
            new_line(out, self.objects)?;
        }
        out.write_all(b"{")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> Result<()> {
        if self.objects > 1 {
            return out.write_all(if first { b"" } else { b", " });
        }
        out.write_all(if first { b"\n  " } else { b",\n  " })
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        out.write_all(b": ")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.objects -= 1;
        out.write_all(if self.objects == 0 { b"\n}" } else { b"}" })
    }
}
