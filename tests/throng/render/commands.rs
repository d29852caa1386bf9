//! `throng render`, and `throng view` with no display, run as a user runs them.

use std::io::Cursor;

use image::codecs::gif::GifDecoder;
use image::{AnimationDecoder, RgbImage, imageops};
use tempfile::tempdir;
use throng::{bestiary, import};

use crate::support::cli::{expect, json_lines, throng};

#[track_caller]
fn render(line: &str) -> RgbImage {
    let folder = tempdir().unwrap();
    expect(&mut throng(&folder, &format!("render {line} --out a.png")), 0, "");
    image::open(folder.path().join("a.png")).unwrap().into_rgb8()
}

/// The share of pixels that differ visibly.
fn difference(a: &RgbImage, b: &RgbImage) -> f32 {
    let differing =
        a.pixels().zip(b.pixels()).filter(|(a, b)| (0..3).any(|c| a[c].abs_diff(b[c]) > 8));
    differing.count() as f32 / (a.width() * a.height()) as f32
}

#[test]
fn the_battle_looks_the_same_with_culling_off_and_from_the_other_evaluator() {
    let battle = "--count 60 --time 2 --size 200x120";
    let usual = render(battle);
    assert!(difference(&usual, &render(&format!("{battle} --seed 1"))) > 0.01);
    let other = render(&format!("{battle} --no-culling --backend cpu --skinning compute"));
    assert!(difference(&usual, &other) < 0.002);
}

#[test]
fn a_strip_shows_a_clip_moving_close_up() {
    let model = import::from_glb(&bestiary::glb("titan").unwrap(), "titan").unwrap().model;
    let walk = model.animations.iter().position(|clip| clip.name.contains("walk")).unwrap();
    let strip = render(&format!("titan --clip {walk} --strip 8 --size 60x80"));
    // Two rows of four, two pixels apart.
    assert_eq!(strip.dimensions(), (246, 162));
    let [first, second] = [0, 62].map(|x| imageops::crop_imm(&strip, x, 0, 60, 80).to_image());
    assert!(difference(&first, &second) > 0.02);
}

#[test]
fn a_gif_lasts_as_long_as_asked() {
    let folder = tempdir().unwrap();
    let line = "render titan --count 2 --seconds 0.2 --size 48x32 --quality quick --out a.GIF";
    expect(&mut throng(&folder, line), 0, "");
    let bytes = Cursor::new(std::fs::read(folder.path().join("a.GIF")).unwrap());
    let frames = GifDecoder::new(bytes).unwrap().into_frames().collect_frames().unwrap();
    let delays: Vec<_> = frames.iter().map(|frame| frame.delay().numer_denom_ms()).collect();
    assert_eq!(delays, [(40, 1); 5]);
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_the_viewer_writes_a_picture_and_says_so() {
    let folder = tempdir().unwrap();
    expect(&mut throng(&folder, "titan --count 0 --size 33x21"), 0, "throng.png");
    assert_eq!(image::image_dimensions(folder.path().join("throng.png")).unwrap(), (33, 21));
}

#[test]
fn with_no_adapter_the_message_says_what_to_install() {
    let folder = tempdir().unwrap();
    let mut command = throng(&folder, "render titan --count 1 --out a.png");
    expect(command.env("WGPU_BACKEND", "noop").env_remove("WGPU_ADAPTER_NAME"), 1, "install");
}

#[test]
fn mistakes_name_their_cause_and_leave_the_old_picture() {
    let folder = tempdir().unwrap();
    std::fs::write(folder.path().join("a.png"), "old").unwrap();
    std::fs::write(folder.path().join("cut.glb"), &bestiary::glb("titan").unwrap()[..999]).unwrap();
    for (line, status, wanted) in [
        ("gone.glb --out a.png", 1, "gone.glb"),
        ("cut.glb --out a.png", 1, "cut.glb"),
        ("titen --out a.png", 1, "did you mean `titan`"),
        ("titan --clip nothing --out a.png", 1, "no clip `nothing`"),
        ("titan --play nothing --out a.png", 1, "nothing"),
        ("titan --count 99999999 --out a.png", 1, "limit"),
        ("titan --out nowhere/a.png", 1, "nowhere/a.png"),
        ("titan --out a.jpg", 2, ".png or .gif"),
        ("titan --seconds 1 --out a.png", 2, "--strip"),
        ("titan --size 0x9 --out a.png", 2, "WIDTHxHEIGHT"),
        ("titan --time NaN --out a.png", 2, "--time"),
        ("--solo --out a.png", 2, "one SOURCE"),
    ] {
        expect(&mut throng(&folder, &format!("render {line}")), status, wanted);
    }
    assert_eq!(std::fs::read(folder.path().join("a.png")).unwrap(), b"old");
}

#[test]
fn json_counts_the_triangles_of_the_picture_and_its_shadows() {
    let triangles = |flags: &str| {
        let line = format!("render flyer --count 3 --time 0 --size 40x30 {flags} --out a.png");
        json_lines(&tempdir().unwrap(), &line)[0]["triangles"].as_u64().unwrap()
    };
    // Everyone is then drawn in full, into the picture and three shadow maps.
    let full = triangles("--no-culling --no-detail-levels");
    assert!(full.is_multiple_of(4) && (1..full / 4).contains(&triangles("")), "{full}");
}
