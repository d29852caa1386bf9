//! Round numbers, for the ticks of an axis and for whatever is dragged along one.

/// The least of 1, 2 and 5 times a power of ten that cuts `span` into at most `parts`.
pub fn round_step(span: f32, parts: f32) -> f64 {
    let least = f64::from(span / parts);
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|digit| digit * power)
        .find(|&step| step >= least)
        .unwrap_or(power * 10.0)
}

pub fn snap(value: f32, step: f64) -> f32 {
    ((f64::from(value) / step).round() * step) as f32 + 0.0
}

/// Round values along a span.
pub fn ticks(from: f32, to: f32) -> impl Iterator<Item = f32> {
    let step = round_step(to - from, 10.0);
    let values = (0..12).map(move |index| snap(from + (step * f64::from(index)) as f32, step));
    values.filter(move |value| (from..=to).contains(value))
}
