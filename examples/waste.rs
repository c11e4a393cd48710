//! Lists the types of a header by the bytes that they waste: `cargo run --example waste --
//! examples/packet.h`.

use layoutprobe::{Request, Source};

fn main() -> layoutprobe::Result<()> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "examples/packet.h".to_owned());
    let mut types =
        layoutprobe::measure(&Request::new(Source::file(path)))?.targets.remove(0).types;
    types.sort_by_key(|layout| std::cmp::Reverse(layout.padding));
    for layout in types {
        println!("{}: {} of {} bytes are padding", layout.name, layout.padding, layout.size);
    }
    Ok(())
}
