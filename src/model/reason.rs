//! Why something could not be measured.

use derive_more::Display;
use serde::{Deserialize, Serialize};

use super::wording::stored_as_text;
use crate::limits;

/// Why a type was skipped, or lacks some facts. `Display` gives its sentence.
#[derive(Debug, Clone, Display, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub enum Reason {
    /// It is declared and not defined.
    #[display("incomplete type")]
    Incomplete,
    /// No object can have this type.
    #[display("void and function types have no size")]
    NoSize,
    /// The compiler left it out of the debug info.
    #[display("the debug info does not describe it")]
    Undescribed,
    /// gcc does so for a struct that a typedef gives another byte order.
    #[display("the debug info omits its members")]
    MembersOmitted,
    /// The compiler's own message.
    Refused(String),
    /// Code at file scope has no name for it.
    #[display("no probe can name it")]
    Unnameable,
    /// Neither a probe nor the debug info gives its size.
    #[display("no probe can name it, and the debug info has no size")]
    UnknownSize,
    /// Neither gives the size of this member.
    #[display("no probe can ask for the size of its member {_0}")]
    UnknownMemberSize(String),
    /// Neither gives the offset of this virtual base.
    #[display("no probe can ask where its virtual base {_0} lies, and the compiler does not say")]
    UnknownVirtualBase(String),
    /// Neither gives the offset of this class's vbptr.
    #[display("no probe could find the vbptr of {_0}")]
    UnknownVbptr(String),
    /// A binary only declares the type of this member.
    #[display(
        "the debug info has no size for its member {_0}: build with -fstandalone-debug (clang) or \
        -femit-class-debug-always (gcc)"
    )]
    UndescribedMember(String),
    /// A binary does not tell the offset of this virtual base.
    #[display(
        "only a vtable tells where its virtual base {_0} lies, and the binary has none for it"
    )]
    UnplacedBase(String),
    /// One of its bases has no layout.
    #[display("its base cannot be measured: {_0}")]
    Base(Box<Reason>),
    /// Bases or opened members pass [`limits::NESTING`].
    #[display("it nests deeper than the limit of {}", limits::NESTING)]
    TooDeep,
    /// It passes [`limits::ROWS`].
    #[display("it has more than the limit of {} rows", limits::ROWS)]
    TooManyRows,
    /// This member reaches beyond what holds it, so some figure is wrong.
    #[display("its figures cannot be right: {_0} lies outside it")]
    MemberOutside(String),
    /// These members share bits where the language forbids it, so some figure is wrong.
    #[display("its figures cannot be right: {_0} and {_1} overlap")]
    MembersOverlap(String, String),
    /// Its size and alignment, of which one is wrong.
    #[display("its figures cannot be right: the size {_0} is no multiple of the alignment {_1}")]
    UnalignedSize(u64, u64),
    /// It holds this type from a library that is not the target's.
    #[display(
        "it holds {_0}, from MinGW's library, which only stands in for Microsoft's: give \
        Microsoft's headers after --"
    )]
    BorrowedType(String),
    /// A size or alignment in it is taken from such a library.
    #[display(
        "it may take a size from MinGW's library, which only stands in for Microsoft's: \
        give Microsoft's headers after --"
    )]
    BorrowedSize,
    /// It holds this type from the compiler's own `<stdint.h>`.
    #[display(
        "it holds {_0}, whose size the target's C library chooses: give that library's \
        headers with --sysroot"
    )]
    LibraryChooses(String),
    /// It is a class of one of Apple's frameworks.
    #[display("its real ivars are private to its framework, and cannot be seen here")]
    FrameworkClass,
    /// It derives from this class of one of Apple's frameworks.
    #[display(
        "the real ivars of its superclass {_0} are private to its framework, and cannot be \
        seen here"
    )]
    FrameworkSuperclass(String),
    /// It is an Objective-C class, and no probe runs.
    #[display("GNUstep's classes are measured only by running")]
    NeedsRuntime,
    /// The Objective-C runtime gave no answer.
    #[display("the runtime does not know it, or one of its ivars")]
    UnknownToRuntime,
    /// The compiler cannot emit its vtables.
    #[display("one of its virtual functions does not compile when it is instantiated")]
    BadVirtualFunction,
    /// Its vtables are not where the ABI puts them.
    #[display("the object file holds no table of pointers for it")]
    NoVtable,
    /// The helper class's vtables do not match its vptrs.
    #[display("a derived class has other vptrs")]
    OtherVptrs,
    /// The helper class cannot stand for it.
    #[display("a derived class lays its virtual bases out differently; use --construct")]
    VirtualBasesMove,
    /// It has a vbptr.
    #[display("on the MSVC ABI only a constructor sets up virtual bases; use --construct")]
    NeedsConstructor,
    /// It passes [`limits::LIVE_BYTES`].
    #[display("it is larger than the limit of {} MiB", limits::LIVE_BYTES >> 20)]
    TooLarge,
    /// Its constructor was stopped.
    #[display("its constructor passed the deadline")]
    ConstructorHangs,
    /// How its constructor ended, and whether the source lacks some definition.
    #[display("its constructor did not finish ({_0}){}",
        if *_1 { "; it may need code that this source does not define" } else { "" })]
    ConstructorFails(String, bool),
    /// The benchmark times members, and the layout of an array shows none.
    #[display("it is an array: name the type of its elements")]
    IsArray,
    /// A reason from a saved report, of which only the words are known.
    Saved(String),
}

stored_as_text!(Reason);

impl From<String> for Reason {
    fn from(text: String) -> Reason {
        Reason::Saved(text)
    }
}
