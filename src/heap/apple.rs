//! The size classes that Apple's libmalloc (version 792) publishes. These are the only heap figures
//! that are modelled.

use crate::model::{AllocatorInfo, Evidence, HeapBlock};

/// Up to here, both allocators use their size classes on every device.
const LARGEST: u64 = 15 * 1024;

#[derive(Debug, Clone, Copy)]
pub(super) enum AppleAllocator {
    Xzone,
    Magazine,
}

impl AppleAllocator {
    /// The default one first.
    pub fn both(is_arm: bool) -> [AppleAllocator; 2] {
        if is_arm {
            [AppleAllocator::Xzone, AppleAllocator::Magazine]
        } else {
            [AppleAllocator::Magazine, AppleAllocator::Xzone]
        }
    }

    pub fn info(self) -> AllocatorInfo {
        let (name, note) = match self {
            AppleAllocator::Xzone => ("apple-xzone", "the default on iOS and arm64 macOS"),
            AppleAllocator::Magazine => {
                ("apple-magazine", "the nano, tiny and small zones of Intel Macs and older systems")
            }
        };
        AllocatorInfo {
            allocator: name.to_owned(),
            library: None,
            note: Some(format!("{note}; modelled on libmalloc's size classes")),
        }
    }

    pub fn block(self, requested: u64) -> Option<HeapBlock> {
        let size: u64 = Some(requested.max(1)).filter(|size| *size <= LARGEST)?;
        let step: u64 = match self {
            AppleAllocator::Xzone if size > 128 => size.next_power_of_two() / 8,
            AppleAllocator::Magazine if size > 1008 => 512,
            _ => 16,
        };
        let (allocator, usable) = (self.info().allocator, size.next_multiple_of(step));
        Some(HeapBlock {
            allocator,
            requested,
            usable,
            evidence: Evidence::Model,
            ..HeapBlock::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::AppleAllocator::{Magazine, Xzone};

    #[test]
    fn the_published_classes_hold() {
        let requests = [0, 17, 128, 129, 161, 256, 257, 1008, 1009, 1025];
        assert_eq!(
            requests.map(|size| Xzone.block(size).unwrap().usable),
            [16, 32, 128, 160, 192, 256, 320, 1024, 1024, 1280]
        );
        assert_eq!(
            requests.map(|size| Magazine.block(size).unwrap().usable),
            [16, 32, 128, 144, 176, 256, 272, 1008, 1024, 1536]
        );
        assert_eq!(Xzone.block(1 << 20), None);
    }
}
