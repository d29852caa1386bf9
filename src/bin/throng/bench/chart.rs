//! An SVG chart of frame time against crowd size, on logarithmic axes.

use indexmap::IndexMap;

use super::report::Report;
use crate::failure::printable;

const PLOT_X: [f64; 2] = [80.0, 620.0];
const PLOT_Y: [f64; 2] = [400.0, 60.0];
/// Room for an average letter of the key, whose names may be long paths.
const LETTER_WIDTH: usize = 8;
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#555555"];
const DASHES: [&str; 3] = ["none", "7 4", "2 3"];

/// Whole powers of ten that span some values, and the pixels that they map to.
struct Axis {
    powers: [i32; 2],
    pixels: [f64; 2],
}

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone, pixels: [f64; 2]) -> Self {
        let powers = values.map(|value| value.max(1e-6).log10());
        let low = powers.clone().reduce(f64::min).unwrap_or(0.0).floor() as i32;
        Self { powers: [low, (powers.fold(f64::MIN, f64::max).ceil() as i32).max(low + 1)], pixels }
    }

    fn place(&self, value: f64) -> f64 {
        let [low, high] = self.powers.map(f64::from);
        self.pixels[0]
            + (value.max(1e-6).log10() - low) / (high - low) * (self.pixels[1] - self.pixels[0])
    }

    /// Each power's pixel and label.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        (self.powers[0]..=self.powers[1]).map(|power| {
            let value = 10_f64.powi(power);
            (self.place(value), format!("{value:.*}", (-power).max(0) as usize))
        })
    }
}

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    let escaped = printable(words)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{escaped}</text>"#)
}

fn line(points: &[(f64, f64)], colour: &str, width: u32, dashes: &str) -> String {
    let points: Vec<String> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    format!(
        r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"/>"#,
        points.join(" ")
    )
}

pub fn svg(report: &Report) -> String {
    let counts = Axis::around(report.results.iter().map(|result| result.count as f64), PLOT_X);
    let times = Axis::around(report.results.iter().map(|result| result.ms.frame), PLOT_Y);
    let mut series: IndexMap<String, Vec<(f64, f64)>> = IndexMap::new();
    for result in &report.results {
        let point = (counts.place(result.count as f64), times.place(result.ms.frame));
        series
            .entry(format!("{}, {}", result.evaluator(), result.workload))
            .or_default()
            .push(point);
    }
    let adapter = report.adapter.as_ref().map_or("CPU only".into(), |adapter| {
        format!(
            "{}{}",
            adapter.name,
            if adapter.software { ": software, which says nothing about a GPU" } else { "" }
        )
    });

    let height = (80 + 20 * series.len()).max(460);
    let longest = series.keys().map(|name| name.chars().count()).max().unwrap_or(0);
    let width = (PLOT_X[1] as usize + 60 + LETTER_WIDTH * longest).max(860);
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        text(PLOT_X[0], 24.0, "start", "Milliseconds a frame: update, upload and evaluation"),
        text(PLOT_X[0], 44.0, "start", &adapter),
        text((PLOT_X[0] + PLOT_X[1]) / 2.0, PLOT_Y[0] + 44.0, "middle", "characters"),
    ];
    for (x, label) in counts.ticks() {
        parts.extend([
            line(&PLOT_Y.map(|y| (x, y)), "#dddddd", 1, "none"),
            text(x, PLOT_Y[0] + 20.0, "middle", &label),
        ]);
    }
    for (y, label) in times.ticks() {
        parts.extend([
            line(&PLOT_X.map(|x| (x, y)), "#dddddd", 1, "none"),
            text(PLOT_X[0] - 8.0, y + 4.0, "end", &label),
        ]);
    }
    for (index, (name, points)) in series.iter_mut().enumerate() {
        let (colour, dashes) =
            (COLOURS[index % COLOURS.len()], DASHES[index / COLOURS.len() % DASHES.len()]);
        let key = (PLOT_X[1] + 20.0, PLOT_Y[1] + 20.0 * index as f64);
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        parts.extend([
            line(points, colour, 2, dashes),
            line(&[key, (key.0 + 24.0, key.1)], colour, 2, dashes),
            text(key.0 + 30.0, key.1 + 4.0, "start", name),
        ]);
        parts.extend(
            points.iter().map(|(x, y)| {
                format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3" fill="{colour}"/>"#)
            }),
        );
    }
    parts.join("\n") + "\n</svg>\n"
}

#[cfg(test)]
mod tests {
    use super::super::report::Measurement;
    use super::*;

    #[test]
    fn a_sources_name_stays_text() {
        let result = Measurement {
            workload: "<script>&\u{1}".into(),
            count: 10,
            backend: "cpu",
            ..Measurement::default()
        };
        assert!(
            svg(&Report::new(None, vec![result]))
                .contains(r">cpu, &lt;script&gt;&amp;\u{1}</text>")
        );
    }
}
