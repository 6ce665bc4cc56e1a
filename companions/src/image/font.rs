//! The letters of `image.drawText`: X11's public-domain 6x9 font, less its empty top row, to fit Torch's cell of 6x8.

use embedded_graphics::image::GetPixel;
use embedded_graphics::mono_font::iso_8859_1::FONT_6X9 as FONT;
use embedded_graphics::pixelcolor::BinaryColor;
use embedded_graphics::prelude::{OriginDimensions, Point};

const WIDTH: i32 = 6;
const HEIGHT: i32 = 9;

/// Eight rows of six, with 1 where there is ink. A letter that the font lacks is a question mark.
pub fn glyph(letter: char) -> Vec<u8> {
    let (index, per_row) = (FONT.glyph_mapping.index(letter) as i32, FONT.image.size().width as i32 / WIDTH);
    let corner = Point::new(index % per_row * WIDTH, index / per_row * HEIGHT);
    let points = (1..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| corner + Point::new(x, y)));
    points.map(|point| (FONT.image.pixel(point) == Some(BinaryColor::On)).into()).collect()
}
