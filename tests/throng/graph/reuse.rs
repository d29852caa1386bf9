//! Variants, linked layers and profiles.

use throng::EventKind::{MontageStarted, RequestRefused, StanceLinked};
use throng::program::Frame;
use throng::{Detail, Placement, Spawn};

use super::*;

const LOOKS: &str = "
    root_motion.joint = 'root'
    variables = { build = ['light', 'heavy'], armed = false }
    layers = [{ pose = 'Stride' }]
    [variants]
    scout = { bodies = { heavy = 'heavy_body', default = 'body' }, attachments.armed = 'gun' }
    brute = { meshes = 'helmet', bodies = { heavy = 'heavy_body', default = 'body' }, style = 'heavy', tint = [1, 0.2, 0], scale = 2 }
";

#[test]
fn variants_change_meshes_tint_and_scale_and_share_one_asset() {
    let mut solo = Solo::spawned(LOOKS, |library, kind, spawn| {
        spawn.variant(library.variant(kind, "brute").unwrap())
    });
    assert_eq!(solo.trace().meshes, ["heavy_body", "helmet"]);
    assert_near(solo.run(0.5).placement.position.z, 2.0);
    solo.crowd.spawn(solo.kind, Spawn::at(Placement::IDENTITY)).unwrap();
    let mut frame = Frame::new();
    solo.crowd.write_frame(&Detail::default(), &mut frame).unwrap();
    let shown = |hidden: u64| {
        frame.assets()[0].meshes().iter().map(move |mesh| hidden >> mesh.part & 1 == 0).collect()
    };
    let looks: Vec<(Vec<bool>, _, _)> = frame
        .instances()
        .map(|own| (shown(own.hidden_parts), own.tint, own.placement.scale))
        .collect();
    assert_eq!(
        looks,
        [
            (vec![false, true, true, false], [255, 51, 0, 255], 2.0),
            (vec![true, false, false, false], [255; 4], 1.0)
        ]
    );
    assert_eq!((frame.assets().len(), frame.assets()[0].clips().len()), (1, 1));
}

#[test]
fn a_style_tag_selects_the_body_with_a_default() {
    let mut solo = Solo::new(LOOKS);
    assert_eq!(solo.trace().meshes, ["body"]);
    assert_eq!(
        solo.set_tag("build", "heavy").set("armed", true).trace().meshes,
        ["heavy_body", "gun"]
    );
}

#[test]
fn hidden_meshes_are_left_out() {
    assert_eq!(Solo::new("hide = ['gun', 'heavy_body']").trace().meshes, ["body", "helmet"]);
}

const ARMED: &str = "
    variables = { weapon = ['none', 'rifle', 'pistol'], build = ['light', 'heavy'], veteran = false, drawn = true, speed = 0 }
    masks.upper.from = 'spine'
    layers = [{ pose = '@legs' }, { pose = '@hold', mask = 'upper' }, { slot = 'fire', mask = 'upper' }]
    montages.fire = { slot = 'fire' }
    linking = { default = 'unarmed', weapon = 'weapon', drawn = 'drawn', crossfade = 0.4 }
    [nodes]
    aim = { type = 'blend_space', axes = [{ input = 'speed' }], samples = [{ clip = 'C', at = 0 }, { clip = 'A', at = 1 }] }
    brace = { type = 'clip', clip = 'Pose' }
    [stances]
    light = { poses.hold = 'aim', montages.fire = 'Rise' }
    unarmed.poses = { legs = 'B', hold = 'A' }
    heavy = { parent = 'light', replace.C = 'D' }
    elite = { parent = 'heavy', replace.aim = 'brace' }
    pistol = { parent = 'light', replace.C = 'E', montages.fire = 'Kick' }
    slung = { parent = 'unarmed', poses.hold = 'Rise' }
    [weapons]
    rifle.drawn = ['light', { stance = 'heavy', style = 'heavy' }, { stance = 'elite', style = ['heavy', 'veteran'] }]
    rifle.stowed = ['slung']
    pistol.drawn = ['pistol']
";

#[test]
fn with_no_stance_linked_the_default_plays() {
    let mut solo = Solo::new(ARMED);
    solo.step(0.1);
    assert_eq!((solo.character().stance(), solo.clips()), (Some("unarmed"), vec!["B", "A"]));
    assert_eq!(
        solo.set_tag("weapon", "pistol").set("drawn", false).step(0.1).character().stance(),
        Some("unarmed")
    );
}

#[test]
fn the_best_match_for_the_style_tags_is_linked_drawn_or_stowed() {
    let mut solo = Solo::new(ARMED);
    solo.set_tag("weapon", "rifle")
        .set("veteran", true)
        .step(1.0)
        .assert_lifts([2.0, 4.0, 4.0, 4.0]);
    solo.set("veteran", false)
        .set_tag("build", "heavy")
        .step(1.0)
        .assert_lifts([2.0, 8.0, 8.0, 8.0]);
    solo.set("veteran", true).step(1.0).assert_lifts([2.0, 32.0, 32.0, 32.0]);
    assert_eq!(
        solo.set("drawn", false).step(1.0).heard(StanceLinked),
        ["light", "heavy", "elite", "slung"]
    );
}

#[test]
fn linking_blends_over_its_time_and_never_shows_the_fallback_between() {
    let mut solo = Solo::new(ARMED);
    solo.set_tag("weapon", "rifle").step(0.1).set_tag("weapon", "pistol").step(0.1);
    assert_eq!((solo.clips(), solo.weight("E")), (vec!["B", "C", "E"], 0.25));
}

#[test]
fn what_two_stances_share_plays_on_and_host_variables_keep_updating() {
    let mut solo = Solo::new(ARMED);
    solo.step(0.5).set_tag("weapon", "pistol").step(0.5).set("speed", 0.25).step(0.25);
    assert_near(solo.time("B"), 1.25);
    assert_near(solo.weight("E"), 0.75);
}

#[test]
fn a_stance_supplies_a_montage_s_clip() {
    let mut solo = Solo::new(ARMED);
    assert_eq!(solo.play("fire").step(0.1).event(RequestRefused).detail, "no clip");
    solo.set_tag("weapon", "rifle").set_tag("build", "heavy");
    assert_eq!(solo.play("fire").step(0.1).event(MontageStarted).detail, "Rise");
    assert_eq!(
        solo.set_tag("weapon", "pistol").play("fire").step(0.1).event(MontageStarted).detail,
        "Kick"
    );
}

#[test]
fn stances_that_are_not_linked_cost_a_character_no_state() {
    let stances: String = (0..100)
        .map(|stance| format!("s{stance} = {{ parent = 'light', replace.C = 'Kick' }}\n"))
        .collect();
    let many = ARMED.replace("[stances]", &format!("[stances]\n{stances}"));
    assert_eq!(
        Solo::new(&many).step(0.1).character().state_bytes(),
        Solo::new(ARMED).step(0.1).character().state_bytes()
    );
}

#[test]
fn a_profile_gives_one_character_its_own_clips_key_by_key() {
    let text = "nodes.death = { type = 'clip', clip = 'A', looping = false }
                layers = [{ pose = 'death' }, { slot = 's', weight = 0.5 }]
                montages = { flinch = { clip = 'B', slot = 's' }, topple = { clip = 'C', slot = 's' }, victory.slot = 's' }
                profiles.boss.clips = { death = 'D', flinch = 'E', topple = '', victory = ['Rise'] }
                variants = { plain = {}, boss.profile = 'boss' }";
    let plays = |mut solo: Solo| {
        ["flinch", "topple", "victory"].map(|key| solo.play(key).step(0.4).clips().join(" "))
    };
    assert_eq!(plays(Solo::new(text)), ["A B", "A C", "A"]);
    let own = Solo::spawned(text, |library, kind, spawn| {
        spawn.profile(library.profile(kind, "boss").unwrap())
    });
    let by_variant = Solo::spawned(text, |library, kind, spawn| {
        spawn.variant(library.variant(kind, "boss").unwrap())
    });
    assert_eq!([plays(own), plays(by_variant)], [["D E", "D C", "D Rise"]; 2]);
}

#[test]
fn a_style_sets_a_boolean_whose_name_a_montage_also_holds() {
    let solo = Solo::new(
        "variables.angry = false
         layers = [{ slot = 's' }]
         montages.roar = { clip = 'A', slot = 's', tags = 'angry' }
         variants.brute.style = 'angry'",
    );
    assert!(solo.get::<bool>("angry"));
}
