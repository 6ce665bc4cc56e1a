//! Colour spaces. Each function takes a pixel on a scale where white is 1.

use anyhow::{Result, bail, ensure};

use super::planes::{Planes, PlanesMut, Sample};

type Pixel = [f64; 3];
type Matrix = [Pixel; 3];

const RGB_TO_YUV: Matrix = [[0.299, 0.587, 0.114], [-0.14713, -0.28886, 0.436], [0.615, -0.51499, -0.10001]];
const YUV_TO_RGB: Matrix = [[1.0, 0.0, 1.13983], [1.0, -0.39465, -0.5806], [1.0, 2.03211, 0.0]];
const RGB_TO_XYZ: Matrix =
    [[0.412453, 0.35758, 0.180423], [0.212671, 0.71516, 0.072169], [0.019334, 0.119193, 0.950227]];
const XYZ_TO_RGB: Matrix =
    [[3.2404542, -1.5371385, -0.4985314], [-0.969266, 1.8760108, 0.041556], [0.0556434, -0.2040259, 1.0572252]];
/// Daylight (D65) in XYZ.
const WHITE_POINT: Pixel = [0.950456, 1.0, 1.088754];
/// CIE's lightness is a cube root above this value, and a straight line below it.
const LAB_KNEE: f64 = 6.0 / 29.0;
const LAB_SLOPE: f64 = 3.0 * LAB_KNEE * LAB_KNEE;
const LAB_BLACK: f64 = 4.0 / 29.0;

fn dot(row: Pixel, pixel: Pixel) -> f64 {
    row[0] * pixel[0] + row[1] * pixel[1] + row[2] * pixel[2]
}

fn multiply(matrix: Matrix, pixel: Pixel) -> Pixel {
    matrix.map(|row| dot(row, pixel))
}

fn rgb_to_lab(rgb: Pixel) -> Pixel {
    let light = rgb.map(|value| if value > 0.04045 { ((value + 0.055) / 1.055).powf(2.4) } else { value / 12.92 });
    let xyz = multiply(RGB_TO_XYZ, light);
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let ratio = xyz[axis] / WHITE_POINT[axis];
        if ratio > LAB_KNEE.powi(3) { ratio.cbrt() } else { ratio / LAB_SLOPE + LAB_BLACK }
    });
    [116.0 * y - 16.0, 500.0 * (x - y), 200.0 * (y - z)]
}

fn lab_to_rgb([lightness, a, b]: Pixel) -> Pixel {
    let y = (lightness + 16.0) / 116.0;
    let roots = [y + a / 500.0, y, y - b / 200.0];
    let ratios = roots.map(|root| if root > LAB_KNEE { root.powi(3) } else { (root - LAB_BLACK) * LAB_SLOPE });
    let light = multiply(XYZ_TO_RGB, [0, 1, 2].map(|axis| ratios[axis] * WHITE_POINT[axis]));
    light.map(|value| if value > 0.0031308 { 1.055 * value.powf(1.0 / 2.4) - 0.055 } else { 12.92 * value })
}

/// The hue as a fraction of a turn, and the largest and smallest of the three values.
fn hue_and_range([red, green, blue]: Pixel) -> Pixel {
    let (high, low) = (red.max(green).max(blue), red.min(green).min(blue));
    let sixths = if high == low {
        0.0
    } else if high == red {
        (green - blue) / (high - low) + if green < blue { 6.0 } else { 0.0 }
    } else if high == green {
        (blue - red) / (high - low) + 2.0
    } else {
        (red - green) / (high - low) + 4.0
    };
    [sixths / 6.0, high, low]
}

/// The inverse of `hue_and_range`.
fn from_hue(hue: f64, high: f64, low: f64) -> Pixel {
    let sixths = 6.0 * (hue - hue.floor());
    let shares = [(sixths - 3.0).abs() - 1.0, 2.0 - (sixths - 2.0).abs(), 2.0 - (sixths - 4.0).abs()];
    shares.map(|share| low + (high - low) * share.clamp(0.0, 1.0))
}

fn rgb_to_hsv(rgb: Pixel) -> Pixel {
    let [hue, high, low] = hue_and_range(rgb);
    [hue, if high == low { 0.0 } else { (high - low) / high }, high]
}

fn rgb_to_hsl(rgb: Pixel) -> Pixel {
    let [hue, high, low] = hue_and_range(rgb);
    let room = (high + low).min(2.0 - high - low);
    [hue, if high == low { 0.0 } else { (high - low) / room }, (high + low) / 2.0]
}

fn hsl_to_rgb([hue, saturation, lightness]: Pixel) -> Pixel {
    let spread = saturation * lightness.min(1.0 - lightness);
    from_hue(hue, lightness + spread, lightness - spread)
}

fn map_pixels<T: Sample, const N: usize>(
    mut result: PlanesMut<T>,
    source: Planes<T>,
    convert: impl Fn(Pixel) -> [f64; N],
) -> Result<()> {
    let fits = (result.channels, result.height, result.width) == (N, source.height, source.width);
    ensure!(fits && source.channels == 3, "the sizes differ");
    let (inputs, mut outputs): (Vec<_>, Vec<_>) = (source.planes().collect(), result.planes().collect());
    for (index, ((first, second), third)) in inputs[0].iter().zip(inputs[1]).zip(inputs[2]).enumerate() {
        let pixel = convert([first, second, third].map(|sample| sample.to_f64() / T::WHITE));
        outputs.iter_mut().zip(pixel).for_each(|(plane, value)| plane[index] = T::from_f64(value * T::WHITE));
    }
    Ok(())
}

/// `name` is that of the function in `image`.
pub fn convert<T: Sample>(result: PlanesMut<T>, source: Planes<T>, name: &str) -> Result<()> {
    match name {
        "rgb2y" => map_pixels(result, source, |rgb| [dot(RGB_TO_YUV[0], rgb)]),
        "rgb2yuv" => map_pixels(result, source, |rgb| multiply(RGB_TO_YUV, rgb)),
        "yuv2rgb" => map_pixels(result, source, |yuv| multiply(YUV_TO_RGB, yuv)),
        "rgb2lab" => map_pixels(result, source, rgb_to_lab),
        "lab2rgb" => map_pixels(result, source, lab_to_rgb),
        "rgb2hsl" => map_pixels(result, source, rgb_to_hsl),
        "hsl2rgb" => map_pixels(result, source, hsl_to_rgb),
        "rgb2hsv" => map_pixels(result, source, rgb_to_hsv),
        "hsv2rgb" => {
            map_pixels(result, source, |[hue, saturation, value]| from_hue(hue, value, value * (1.0 - saturation)))
        }
        "rgb2nrgb" => map_pixels(result, source, |rgb| rgb.map(|value| value / (rgb[0] + rgb[1] + rgb[2] + 1e-6))),
        _ => bail!("there is no conversion {name}"),
    }
}
