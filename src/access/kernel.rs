//! The kernels of probes/access behind safe calls, and the memory that they work on.

use std::ffi::{CStr, c_char, c_uint};

use super::results::{Operation, Test};
use crate::os;

type KernelFunction = unsafe extern "C" fn(address: *mut u8, rounds: usize);
type WalkFunction = unsafe extern "C" fn(first: *mut u8, stride: usize, count: usize) -> c_uint;

unsafe extern "C" {
    static lp_kernels_name: c_char;
    safe static lp_unroll: usize;
    safe fn lp_widths(count: &mut usize) -> *const Kernels;
    fn lp_clock_chain(unused: *mut u8, rounds: usize);
    fn lp_crowd_probe(unused: *mut u8, rounds: usize);
    fn lp_count_plain(counter: *mut usize, count: usize);
    fn lp_count_atomic(counter: *mut usize, count: usize);
}

/// The kernels of one width, for timing with a harness of your own.
///
/// ```
/// use layoutprobe::access::{Kernels, Pages, Test};
///
/// let mut pages = Pages::new();
/// for kernels in Kernels::available() {
///     kernels.run(Test::LoadThroughput, &mut pages, 63, 10);
/// }
/// ```
#[derive(Debug)]
#[repr(C)]
pub struct Kernels {
    bytes: usize,
    tests: [KernelFunction; 4],
    walks: [WalkFunction; 2],
}

impl Kernels {
    /// Those of each width that this CPU can run, rising.
    pub fn available() -> impl Iterator<Item = &'static Kernels> {
        let mut count: usize = 0;
        let first = lp_widths(&mut count);
        // SAFETY: lp_widths gives a constant static array and its length.
        unsafe { std::slice::from_raw_parts(first, count) }.iter().filter(|kernels| {
            match kernels.bytes {
                #[cfg(target_arch = "x86_64")]
                32 => is_x86_feature_detected!("avx2"),
                #[cfg(target_arch = "x86_64")]
                64 => is_x86_feature_detected!("avx512f"),
                _ => true,
            }
        })
    }

    /// Those of one width, if this CPU can run them.
    pub fn of_width(width: u64) -> Option<&'static Kernels> {
        Kernels::available().find(|kernels| kernels.width() == width)
    }

    /// The accesses in one round of [`Kernels::run`].
    pub fn accesses_per_round() -> u64 {
        lp_unroll as u64
    }

    /// The bytes of each access.
    pub fn width(&self) -> u64 {
        self.bytes as u64
    }

    /// Makes at least one round of accesses, all `offset` bytes from the start of a page.
    ///
    /// # Panics
    /// If the access would end past the second page.
    pub fn run(&self, test: Test, pages: &mut Pages, offset: u64, rounds: u64) {
        let bytes = &mut pages.0.bytes()[offset as usize..][..self.bytes];
        // SAFETY: the kernel touches only these bytes, provided that they are zero. Pages start as
        // zeros, and kernels store nothing else.
        unsafe { self.tests[test as usize](bytes.as_mut_ptr(), (rounds as usize).max(1)) }
    }

    /// One pass over `count` places, `stride` apart, from the start of `bytes`.
    pub(super) fn walk(&self, operation: Operation, bytes: &mut [u8], stride: usize, count: usize) {
        assert!(
            count.saturating_sub(1).saturating_mul(stride).saturating_add(self.bytes)
                <= bytes.len()
        );
        // SAFETY: the last place ends inside `bytes`.
        unsafe { self.walks[operation as usize](bytes.as_mut_ptr(), stride, count) };
    }
}

/// `x86-64`, `aarch64` or `portable`.
pub(super) fn name() -> String {
    // SAFETY: it is a constant C string.
    unsafe { CStr::from_ptr(&raw const lp_kernels_name) }.to_string_lossy().into_owned()
}

/// Takes one cycle for each of [`Kernels::accesses_per_round`] in each round.
pub(super) fn clock_chain(rounds: u64) {
    // SAFETY: it touches no memory of ours.
    unsafe { lp_clock_chain(std::ptr::dangling_mut(), (rounds as usize).max(1)) }
}

/// Slows when another thread shares the core.
pub(super) fn crowd_probe(rounds: u64) {
    // SAFETY: it touches no memory of ours.
    unsafe { lp_crowd_probe(std::ptr::dangling_mut(), (rounds as usize).max(1)) }
}

/// Adds one to `counter`, `times` times. A reference is aligned, so no atomic can lie across a
/// cache line.
pub(super) fn count(counter: &mut usize, atomic: bool, times: usize) {
    // SAFETY: both touch only the counter.
    unsafe { if atomic { lp_count_atomic(counter, times) } else { lp_count_plain(counter, times) } }
}

/// Two pages of zeros.
#[derive(Debug)]
pub struct Pages(Buffer);

impl Pages {
    /// Allocates them.
    pub fn new() -> Pages {
        let page = os::cpu::page_size() as usize;
        let mut storage: Vec<u8> = vec![0; 3 * page];
        // Until it is written, each page may be the system's one page of zeros.
        std::hint::black_box(&mut storage).fill(0);
        Pages(Buffer { storage, length: 2 * page, page })
    }

    /// The bytes of one page.
    pub fn page_size(&self) -> u64 {
        self.0.page as u64
    }
}

impl Default for Pages {
    fn default() -> Pages {
        Pages::new()
    }
}

/// Memory that starts on a page.
#[derive(Debug)]
pub(super) struct Buffer {
    storage: Vec<u8>,
    length: usize,
    page: usize,
}

impl Buffer {
    /// None if it would take over half of the memory that is free, or if the system refuses it.
    pub fn try_new(bytes: u64) -> Option<Buffer> {
        if os::cpu::available_memory().is_some_and(|available| bytes > available / 2) {
            return None;
        }
        let (length, page) = (usize::try_from(bytes).ok()?, os::cpu::page_size() as usize);
        let mut storage = Vec::new();
        storage.try_reserve_exact(length.checked_add(page)?).ok()?;
        // Untouched pages of zeros would all be one page, and always in cache.
        storage.resize(length + page, 1);
        Some(Buffer { storage, length, page })
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        let address = self.storage.as_ptr().addr();
        &mut self.storage[address.next_multiple_of(self.page) - address..][..self.length]
    }
}
