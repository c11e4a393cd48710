//! What to know when reading a layout or a target's figures.

use std::ops::Range;

use derive_more::Display;
use serde::{Deserialize, Serialize};

use super::not_run::NotRun;
use super::provenance::Family;
use super::reason::Reason;
use super::wording::stored_as_text;

/// A remark on one layout, or on all layouts of a target. `Display` gives its sentence.
#[derive(Debug, Clone, Display, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub enum Note {
    /// No probe ran.
    #[display("read from the object file: {_0}")]
    NotRun(NotRun),
    /// The manifest that defines the target.
    #[display("this target is defined in {_0}")]
    Manifest(String),
    /// The target has the MSVC ABI.
    #[display("these layouts are clang's implementation of the MSVC ABI, not cl.exe's")]
    ClangsMsvcAbi,
    /// On ARM with no operating system, clang's enums are not those of the usual compiler.
    #[display(
        "enums are clang's, of at least 4 bytes; arm-none-eabi-gcc makes them as small as they \
        fit, as clang does with -fshort-enums"
    )]
    ClangEnums,
    /// The system in the target's name, and the triple that the compiler built for in its place.
    #[display(
        "the compiler does not know {_0}, so these are the layouts of {_1}; the system's own \
        compiler may differ"
    )]
    StandInTriple(String, String),
    /// The source includes a standard header that the target lacks here.
    #[display(
        "MinGW's headers stand in for Microsoft's; types that depend on one of theirs are skipped"
    )]
    BorrowedHeaders,
    /// The compiler and version that planned a portable probe.
    #[display("members and vtable slots were listed by {_0} {_1}, where the probe was written")]
    ListedBy(Family, String),
    /// Objective-C classes were measured on a Mac.
    #[display("classes are from Apple's runtime")]
    AppleRuntime,
    /// Objective-C classes were measured for an Apple target, off a Mac.
    #[display(
        "classes are from the Mach-O class data, with the rounding and ivar sliding of \
        Apple's runtime as a model"
    )]
    AppleClassData,
    /// Objective-C classes were measured on GNUstep.
    #[display(
        "classes are from GNUstep, a runtime of its own and no stand-in for Apple's; it \
        keeps a header before each object"
    )]
    GnuStep,
    /// The layouts are from a binary, or from sources with no probe.
    #[display(
        "debug info has no vtable slots or heap figures, and an alignment only where the source \
        asked for one; unnamed bit-fields show as padding"
    )]
    DebugInfoOnly,
    /// A stripped binary's debug info is in this file.
    #[display("the debug info is from {_0}")]
    DebugFile(String),
    /// These members of an archive were compiled without `-g`, or stripped.
    #[display("the types of {_0} are not listed, for lack of debug info")]
    NoDebugInfo(String),
    /// The layouts are from a PDB, or from the same records in an object file.
    #[display(
        "CodeView keeps no typedefs in members' types, and no anonymous structs or unions: those \
        are shown where members overlap, and reach as far as these do"
    )]
    CodeView,
    /// The layouts are from BTF.
    #[display(
        "BTF has no files or lines, may give an array of arrays as one array, and does not tell a \
        flexible array from one of length 0"
    )]
    Btf,
    /// The file whose BTF that of a module continues.
    #[display("the kernel's types are from {_0}")]
    BaseBtf(String),
    /// This class from a binary has virtual bases on the MSVC ABI.
    #[display("a vtordisp of {_0} would show as a hole")]
    NoVtordisps(String),
    /// The type has another layout in other units than these.
    #[display("this is its layout in {}", crate::words::some_of(_0, 3))]
    OneOfSeveral(Vec<String>),
    /// The type has only its debug info.
    #[display("no probe can name this type, so its alignment is unknown")]
    Unnameable,
    /// What the compiler said against a question about the type.
    #[display("the probe cannot ask about it: {_0}")]
    Refused(String),
    /// The probe measured something else than the debug info describes.
    #[display("{_0}, so its name may lead to another type")]
    OtherType(Disagreement),
    /// The probe's number is reported.
    Disagreement(Disagreement),
    /// What `_Alignof` gives, where that is less than the type's alignment.
    #[display("_Alignof gives {_0}, though the compiler places it at a larger alignment")]
    Alignof(u64),
    /// No cast reaches this virtual base or vbptr.
    #[display("no probe reaches {_0}, so its offset is from the compiler's dump of class layouts")]
    FromDump(String),
    /// The inside of this member is not shown.
    #[display("{_0} is not opened: {_1}")]
    NotOpened(String, Reason),
    /// This class's vptrs have no slots.
    #[display("the vtable slots of {_0} are not listed: {_1}")]
    NoSlots(String, Reason),
    /// The same, for a class with virtual bases on the MSVC ABI.
    #[display("the vtable slots of {_0} are not listed, and a vtordisp would show as a hole: {_1}")]
    NoSlotsOrVtordisps(String, Reason),
    /// This class's slots have no thunks.
    #[display(
        "the thunks of {_0} are not shown: its vtables were read from a derived class that \
        lays its virtual bases out differently"
    )]
    NoThunks(String),
    /// This allocator gave no block.
    #[display("{_0} refused a block of this size")]
    NoBlock(String),
    /// No object of the type could be captured.
    #[display("no live object: {_0}")]
    NoLiveObject(Reason),
    /// A constructed object's vptr holds no real address.
    #[display("its vtable is not defined in this source, so the vptr points at a placeholder")]
    PlaceholderVtable,
    /// These Objective-C classes have no implementation in the source.
    #[display("an implementation could add ivars to what is only declared here: {}", _0.join(", "))]
    OnlyDeclared(Vec<String>),
    /// A note from a saved report, of which only the words are known.
    Saved(String),
}

stored_as_text!(Note);

impl From<String> for Note {
    fn from(text: String) -> Note {
        Note::Saved(text)
    }
}

/// A name, what the probe finds for it, and what the debug info says.
#[derive(Debug, Clone, PartialEq, Display, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Disagreement {
    /// The size of a type or a member.
    #[display("the probe finds {_1} bytes for {_0}, and the debug info {_2}")]
    Size(String, u64, u64),
    /// The offset of a member or a base.
    #[display("the probe finds {_0} at offset {_1}, and the debug info at {_2}")]
    Offset(String, u64, u64),
    /// The bits of a bit-field.
    #[display("{_0} holds its value in bits {_1:?}, and the debug info gives it bits {_2:?}")]
    Bits(String, Range<u64>, Range<u64>),
}
