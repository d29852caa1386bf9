//! Prints a report for people.

use std::io::{Result, Write};

use super::report::{Counts, Report};
use crate::failure::printable;

pub fn report(out: &mut impl Write, report: &Report) -> Result<()> {
    summary(out, report)?;
    layers(out, report)?;
    clips(out, report)?;
    clip_files(out, report)?;
    for shared in &report.shared {
        let (count, other) = (shared.animations.len(), printable(shared.source));
        writeln!(
            out,
            "\n{count} animations are shared with {other}: {}",
            names(&shared.animations)
        )?;
    }
    writeln!(out, "\nWarnings: {}", report.warnings.len())?;
    report.warnings.iter().try_for_each(|warning| writeln!(out, "  {warning}"))
}

fn summary(out: &mut impl Write, report: &Report) -> Result<()> {
    let Report { joints, vertices, meshes, morph_targets, layers, blend_spaces, .. } = report;
    let Counts { total, clips, blend_samples, both, unused, additive } = report.animations;
    let ratio = report.raw_bytes as f64 / report.clip_bytes.max(1) as f64;
    let (stored, raw) = (size(report.clip_bytes as u64), size(report.raw_bytes));
    let rows = [
        (
            "model",
            format!(
                "{joints} joints, {vertices} vertices, {meshes} meshes, {morph_targets} morph targets"
            ),
        ),
        ("graph", format!("{layers} layers, {blend_spaces} blend spaces")),
        (
            "animations",
            format!(
                "{total}: {clips} one-off clips, {blend_samples} blend samples, {both} both, {unused} unused"
            ),
        ),
        (
            "additive",
            format!("{additive}, or {:.1}% of those in use", 100.0 * report.additive_share),
        ),
        ("stored", format!("{stored}, against {raw} raw ({ratio:.1}:1)")),
        ("error", format!("at most {:.1e} of the model's diagonal", report.max_error)),
        ("variables", names(&report.variables)),
        ("montages", names(&report.montages)),
        ("expressions", names(report.expressions)),
    ];
    writeln!(out, "{}", printable(report.source))?;
    rows.iter().try_for_each(|(label, text)| writeln!(out, "  {label:<12} {text}"))
}

fn layers(out: &mut impl Write, report: &Report) -> Result<()> {
    if report.by_layer.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{:>10}  layer", "animations")?;
    for layer in &report.by_layer {
        writeln!(out, "{:>10}  {}", layer.animations, printable(layer.name))?;
    }
    writeln!(out, "Used by more than one layer: {}", names(&report.in_several_layers))
}

fn clips(out: &mut impl Write, report: &Report) -> Result<()> {
    if report.clips.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        "\n{:>5} {:>8} {:>10} {:>8}  {:<22} name",
        "index", "seconds", "stored", "error", "use"
    )?;
    for (index, clip) in report.clips.iter().enumerate() {
        let (stored, error) = match clip.bytes {
            0 => ("-".into(), "-".into()),
            bytes => (size(bytes as u64), format!("{:.1e}", clip.max_error)),
        };
        let usage = clip.usage.replace('_', " ") + if clip.additive { ", additive" } else { "" };
        let (seconds, name) = (clip.duration, printable(clip.name));
        writeln!(out, "{index:>5} {seconds:>8.2} {stored:>10} {error:>8}  {usage:<22} {name}")?;
    }
    Ok(())
}

/// Which joint drives which. A run of files that pair alike gets one table.
fn clip_files(out: &mut impl Write, report: &Report) -> Result<()> {
    for files in report.clip_files.chunk_by(|a, b| a.joints == b.joints) {
        writeln!(out)?;
        for file in files {
            let rest_pose = file.rest_pose.replace('_', " ");
            writeln!(out, "{} (rest pose: {rest_pose})", printable(&file.file))?;
        }
        let pairs = &files[0].joints;
        let (same, other): (Vec<_>, Vec<_>) = pairs.iter().partition(|pair| pair.from == pair.to);
        for pair in other {
            writeln!(out, "  {:<32} drives {}", printable(pair.from), printable(pair.to))?;
        }
        if !same.is_empty() {
            let same: Vec<&str> = same.iter().map(|pair| pair.to).collect();
            writeln!(
                out,
                "  {} joints drive those of the same name: {}",
                same.len(),
                names(&same)
            )?;
        }
    }
    Ok(())
}

/// The first few. The JSON has them all.
fn names(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<String> =
        names.iter().take(SHOWN).map(|name| printable(name.as_ref())).collect();
    match names.len() {
        0 => "none".into(),
        1..=SHOWN => shown.join(", "),
        count => format!("{} and {} more", shown.join(", "), count - SHOWN),
    }
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..0x10_0000 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / f64::from(0x10_0000)),
    }
}
