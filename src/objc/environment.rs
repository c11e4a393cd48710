//! Gives an Objective-C source its Foundation: GNUstep's, Apple's, or a small one of our own.

use std::path::{Path, PathBuf};

use askama::Template;

use crate::context::Workspace;
use crate::error::{Error, Result};
use crate::toolchain::{System, Toolchain};

/// Classes of Apple's frameworks that sources often mention. Their ivars are private to those
/// frameworks.
pub(super) const FRAMEWORK_CLASSES: &str = "NSData NSMutableData NSDate NSURL NSError NSValue \
    NSCoder NSUUID NSTimer \
    NSThread NSLock NSOperation NSOperationQueue NSAttributedString NSIndexPath NSNotification \
    NSAutoreleasePool \
    NSManagedObject NSResponder NSView NSViewController NSWindow NSColor NSImage CALayer \
    UIResponder UIView UIControl \
    UIButton UILabel UIImage UIImageView UIColor UIFont UIScrollView UITableView UITableViewCell \
    UICollectionView \
    UICollectionViewCell UIWindow UIViewController UITableViewController UINavigationController";

const APPLE_HEADERS: &str = "Foundation/Foundation.h Foundation/NSObject.h Foundation/NSString.h \
    UIKit/UIKit.h \
    AppKit/AppKit.h Cocoa/Cocoa.h CoreGraphics/CoreGraphics.h QuartzCore/QuartzCore.h \
    CoreData/CoreData.h objc/objc.h \
    objc/NSObject.h objc/runtime.h objc/message.h malloc/malloc.h stdio.h stdlib.h";

/// Annotations that do not bear on layout.
const EMPTY_MACROS: &str = "NS_DESIGNATED_INITIALIZER NS_UNAVAILABLE NS_REQUIRES_SUPER \
    NS_REQUIRES_NIL_TERMINATION \
    NS_NOESCAPE NS_REFINED_FOR_SWIFT NS_SWIFT_SENDABLE NS_TYPED_ENUM NS_STRING_ENUM \
    DEPRECATED_ATTRIBUTE \
    NS_SWIFT_NAME(...) NS_SWIFT_UNAVAILABLE(...) NS_FORMAT_FUNCTION(...) \
    NS_HEADER_AUDIT_BEGIN(...) \
    NS_HEADER_AUDIT_END(...) API_AVAILABLE(...) API_UNAVAILABLE(...) API_DEPRECATED(...) \
    NSAssert(...) \
    NSParameterAssert(...)";

const NUMBERS: [(&str, &str); 11] = [
    ("Bool", "BOOL"),
    ("Char", "char"),
    ("Short", "short"),
    ("Int", "int"),
    ("UnsignedInt", "unsigned"),
    ("Long", "long"),
    ("UnsignedLong", "unsigned long"),
    ("LongLong", "long long"),
    ("UnsignedLongLong", "unsigned long long"),
    ("Float", "float"),
    ("Double", "double"),
];

const GNUSTEP_FOLDERS: [&str; 4] = [
    "/usr/include/GNUstep",
    "/usr/local/include/GNUstep",
    "/usr/GNUstep/System/Library/Headers",
    "/usr/include",
];

pub(super) const USE_APPLE: &str =
    "for Apple's runtime, use an Apple target, such as --target arm64-apple-ios";

#[derive(Template)]
#[template(path = "headers/apple.h", escape = "none")]
struct AppleHeader {
    empty_macros: Vec<&'static str>,
    numbers: [(&'static str, &'static str); 11],
    classes: Vec<&'static str>,
}

/// Adds the runtime's flags to `toolchain`, and gives the lines that go before the source whose
/// bytes are `text`.
pub(crate) fn prepare(
    toolchain: &mut Toolchain,
    workspace: &Workspace,
    text: &[u8],
) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    let ours = workspace.path("objc").display().to_string();
    if toolchain.system() == System::Apple {
        let has_sdk = toolchain
            .identity
            .include_path
            .iter()
            .any(|folder| folder.join("Foundation.framework").exists());
        if !has_sdk {
            let (empty_macros, classes) = (
                EMPTY_MACROS.split_whitespace().collect(),
                FRAMEWORK_CLASSES.split_whitespace().collect(),
            );
            workspace.write(
                "objc/layoutprobe-apple.h",
                AppleHeader { empty_macros, numbers: NUMBERS, classes }.to_string(),
            )?;
            for name in APPLE_HEADERS.split_whitespace() {
                workspace.write(&format!("objc/{name}"), "#include <layoutprobe-apple.h>\n")?;
            }
            toolchain.add_flags(["-idirafter".to_owned(), ours]);
            // A triple with no version stands for a Mac too old for weak references.
            let is_old_mac = toolchain
                .identity
                .number("__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__")
                .is_some_and(|version| version < 1080);
            toolchain.add_flags(is_old_mac.then(|| "-fobjc-runtime=macosx-10.15".to_owned()));
        }
        toolchain.add_flags(["-fobjc-weak".to_owned()]);
    } else {
        let flags = gnustep_flags(toolchain)?;
        workspace.write("objc/malloc/malloc.h", include_str!("../../probes/headers/malloc.h"))?;
        toolchain.add_flags(flags.into_iter().chain(["-idirafter".to_owned(), ours]));
        lines.extend(toolchain.driver().objc_shims());
    }
    let declares_root = [
        "@interface NSObject {",
        "@interface NSObject\n",
        "@interface NSObject\r",
        "@interface NSObject <",
    ]
    .iter()
    .any(|start| memchr::memmem::find(text, start.as_bytes()).is_some());
    let imports = [
        "#import <Foundation/Foundation.h>",
        "#import <objc/runtime.h>",
        "#import <malloc/malloc.h>",
    ];
    Ok(imports.into_iter().filter(|_| !declares_root).chain(lines).map(str::to_owned).collect())
}

fn gnustep_flags(toolchain: &Toolchain) -> Result<Vec<String>> {
    if !toolchain.is_host {
        let triple = &toolchain.triple;
        return Err(Error::Input(format!(
            "Objective-C has no runtime here for {triple}: measure it on the host with GNUstep \
             or, {USE_APPLE}"
        )));
    }
    let folders = toolchain
        .identity
        .include_path
        .iter()
        .map(PathBuf::as_path)
        .chain(GNUSTEP_FOLDERS.map(Path::new));
    let mut folders = folders.filter(|folder| folder.join("Foundation/Foundation.h").exists());
    let missing = |what: &str, package: &str| {
        Error::Toolchain(format!("{what} is missing: install {package} or, {USE_APPLE}"))
    };
    let folder =
        folders.next().ok_or_else(|| missing("GNUstep", "libgnustep-base-dev and gobjc"))?;
    let mut flags =
        vec!["-fconstant-string-class=NSConstantString".to_owned(), "-fobjc-exceptions".to_owned()];
    flags.extend(["-idirafter".to_owned(), folder.display().to_string()]);
    // The runtime's headers come with gcc.
    if !toolchain.identity.include_path.iter().any(|folder| folder.join("objc/runtime.h").exists())
    {
        let of_gcc = toolchain.identity.gcc_folder.as_ref().map(|folder| folder.join("include"));
        let of_gcc = of_gcc
            .filter(|folder| folder.join("objc/runtime.h").exists())
            .ok_or_else(|| missing("The Objective-C runtime", "gobjc"))?;
        flags.extend(["-idirafter".to_owned(), of_gcc.display().to_string()]);
    }
    Ok(flags)
}

/// Advice on an Objective-C source that does not compile.
pub(crate) fn hint(toolchain: &Toolchain, diagnostics: &str) -> Option<String> {
    let mentions = |phrases: &[&str]| {
        toolchain.language.is_objc() && phrases.iter().any(|phrase| diagnostics.contains(phrase))
    };
    if mentions(&["cannot find interface declaration"]) {
        return Some(
            "a class can be measured only when its superclass's real ivars can be seen, \
            which for a framework's class they cannot"
                .to_owned(),
        );
    }
    let is_modern = mentions(&[
        "instance variable",
        "ivar",
        "weak",
        "block",
        "ARC",
        "property",
        "UIKit",
        "Cocoa",
    ]) || (!toolchain.driver().objc_shims().is_empty() && mentions(&["expected"]));
    (is_modern && toolchain.system() != System::Apple)
        .then(|| format!("GNUstep's runtime lacks much of modern Objective-C; {USE_APPLE}"))
}
