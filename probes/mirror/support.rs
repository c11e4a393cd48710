
// What the questions about each type use. It is added to a copy of the crate's root.
mod __layoutprobe {
    pub use ::core::mem::{align_of, offset_of, size_of};
    pub use ::core::primitive::u64 as Word;

    /// What a type holds: 1 signed, 2 unsigned, 3 float, 4 pointer, and from 16 on one of the crate's own types.
    pub trait Holds {
        const CLASS: Word;
        const IS_ARRAY: bool = false;
    }
    macro_rules! holds {
        ($class:literal: $($name:ident)*) => { $(impl Holds for ::core::primitive::$name { const CLASS: Word = $class; })* };
    }
    holds!(1: i8 i16 i32 i64 i128 isize);
    holds!(2: u8 u16 u32 u64 u128 usize bool char);
    holds!(3: f32 f64);
    impl<T: ?Sized> Holds for *const T { const CLASS: Word = 4; }
    impl<T: ?Sized> Holds for *mut T { const CLASS: Word = 4; }
    impl<T: Holds> Holds for ::core::mem::ManuallyDrop<T> { const CLASS: Word = T::CLASS; const IS_ARRAY: bool = T::IS_ARRAY; }
    impl<T: Holds, const N: usize> Holds for [T; N] { const CLASS: Word = T::CLASS; const IS_ARRAY: bool = true; }

    /// `Ask::<T>::ANSWER` is the inherent constant where `T` is known, and else the trait's.
    pub struct Ask<T>(T);
    impl<T: Holds> Ask<T> {
        pub const ANSWER: Word = T::CLASS * 2 + T::IS_ARRAY as Word;
    }
    pub trait Unknown {
        const ANSWER: Word = 0;
    }
    impl<T> Unknown for Ask<T> {}

    /// Size, alignment, and for each field its offset plus one, its size and what it holds.
    pub const fn table<const N: usize>(size: usize, align: usize, mut rows: &[(usize, usize, usize, Word)]) -> [Word; N] {
        let mut all: [Word; N] = [0; N];
        all[0] = size as Word;
        all[1] = align as Word;
        while let [(field, offset, size, class), rest @ ..] = rows {
            let at: usize = 2 + 3 * *field;
            all[at] = *offset as Word + 1;
            all[at + 1] = *size as Word;
            all[at + 2] = *class;
            rows = rest;
        }
        all
    }

    #[unsafe(no_mangle)]
    static LAYOUTPROBE_POINTER: [Word; 1] = [size_of::<usize>() as Word];
}
