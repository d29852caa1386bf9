//! What a game that keeps running may and may not notice of its inspector.

use super::boxer::{BOXER, boxer_files};
use super::*;
use crate::blueprint::CookOptions;

fn jabbing() -> Session {
    let mut session = Session::boxers(&BOXER.replace("pose = \"Guard\"", "pose = \"Jab\""));
    session.host().paused = None;
    session.settle();
    session
}

#[test]
fn scrubbing_draws_the_past_while_the_game_runs_on_untouched() {
    let (mut session, mut unwatched) = (jabbing(), jabbing());
    session.play(59);
    session.fill("Scrub", "-0.505");
    session.play(12);
    session.assert_hands(0, [0.0, 0.25], [0.0; 2]);
    session.assert_hands(1, [0.0, 0.6], [0.0; 2]);
    unwatched.play(71);
    assert_eq!(session.host().crowd.snapshot(), unwatched.host().crowd.snapshot());
    session.click("Live");
    session.assert_hands(0, [0.0, 0.6], [0.0; 2]);
}

#[test]
fn a_preview_ends_when_the_panels_are_hidden_closed_or_dropped() {
    let ends: [fn(&mut Game); 3] = [
        |game| (0..31).for_each(|_| game.step()),
        |game| game.inspector.select(None),
        |game| game.inspector = Inspector::default(),
    ];
    for end in ends {
        let mut session = Session::boxers(BOXER);
        session.open_clip("Jab");
        session.fill("Clip time", "1");
        session.assert_hands(0, [0.0, 0.5], [0.0; 2]);
        end(session.host());
        session.assert_hands(0, [0.25, 0.0], [0.25, 0.0]);
    }
}

#[test]
fn a_held_variable_gets_the_games_last_value_back() {
    let mut session = Session::guards(1).alone();
    let (id, kind) = (session.character().id(), session.character().kind());
    let speed = session.host().crowd.library().variable::<f32>(kind, "speed").unwrap();
    let value =
        |session: &mut Session| session.host().crowd.character(id).unwrap().get(speed).unwrap();
    for release in ["Release speed", "Close"] {
        session.host().crowd.character_mut(id).unwrap().set(speed, 1.0).unwrap();
        session.set("speed", "4");
        session.play(2);
        session.host().crowd.character_mut(id).unwrap().set(speed, 2.0).unwrap();
        session.play(2);
        assert_eq!(value(&mut session), 4.0);
        session.click(release);
        session.play(1);
        assert_eq!(value(&mut session), 2.0);
    }
}

#[test]
fn a_click_picks_through_any_camera() {
    use glam::camera::rh::proj::opengl;
    let view = view::look_to_mat4(Vec3::new(1.0, 2.0, 6.0), Vec3::NEG_Z, Vec3::Y);
    let projections = [
        directx::perspective_infinite_reverse(0.7, 1.0, 0.1),
        opengl::perspective(0.7, 1.0, 0.1, 50.0),
        opengl::orthographic(-2.0, 2.0, -2.0, 2.0, 0.1, 50.0),
        directx::orthographic(-2.0, 2.0, -2.0, 2.0, 50.0, 0.1),
    ];
    egui::__run_test_ui(|ui| {
        let response = ui.allocate_response([100.0, 100.0].into(), egui::Sense::click());
        for projection in projections {
            let viewport =
                super::super::Viewport { response: &response, clip_from_world: projection * view };
            let target = Vec3::new(1.5, 1.0, -1.0);
            let (start, direction) = viewport.ray(viewport.project(target).unwrap()).unwrap();
            assert!(start.z > 5.0 && (target - start).normalize().abs_diff_eq(direction, 1e-4));
        }
    });
    let mut session = Session::guards(2);
    let second = session.host().crowd.characters().nth(1).unwrap().id();
    let at = session.host().camera().project_point3(Vec3::new(2.0, 0.5, 0.0));
    let at = session.host().world.lerp_inside([0.5 + at.x / 2.0, 0.5 - at.y / 2.0]);
    session.click_at(at, 1);
    assert_eq!(session.host().inspector.selected(), Some(second));
}

#[test]
fn cooked_kinds_and_kinds_built_in_code_are_shown_but_never_overwritten() {
    let (folder, path) =
        boxer_files(&BOXER.replace("layers", "clip_files = [\"boxer.gltf\"]\nlayers"));
    let loaded = Source::load(&path, &Default::default()).unwrap();
    let cooked = Source::from_cooked(
        &loaded.clone().cook(CookOptions::default()).unwrap().0,
        "boxer.throng",
    );
    let blueprint =
        crate::blueprint::Blueprint::parse(&fs::read_to_string(&path).unwrap(), &path).unwrap();
    let built = Source::new("boxer", blueprint, loaded.model);
    for (source, notice) in [(cooked, "It is cooked."), (built, "It was built in code")] {
        let mut session = Session::of_source(TempDir::new().unwrap(), source.unwrap(), 1).alone();
        assert!(session.shows(notice) && !session.shows("Write files"));
        session.open_clip("Jab");
        assert!(session.shows("only the clips that its graph plays"));
        session.choose("Clip", "Guard");
        assert!(session.shows("Ruler") && !session.shows("No preview"));

        let model = folder.path().join("boxer.gltf");
        fs::write(&model, fs::read_to_string(&model).unwrap() + " ").unwrap();
        assert!(!session.host().poll_files());
    }
}

#[test]
fn the_panels_follow_the_games_own_reloads_despawns_and_removals() {
    let mut session = Session::guards(2).alone();
    let (first, kind, path) =
        (session.character().id(), session.character().kind(), session.path());
    session.play(10);
    session.click("Back");
    fs::write(&path, guard_with(&[("\"Idle\"", "\"Run\"")])).unwrap();
    session.host().crowd.reload(kind, Source::load(&path, &Default::default()).unwrap()).unwrap();
    session.settle();
    assert!(session.shows("node Run") && session.weight_of("Idle") == 0.0);

    session.host().crowd.despawn(first).unwrap();
    session.settle();
    assert_ne!(session.character().id(), first);

    session.click("input arm");
    session.fill("Weight", "0.5");
    session.host().crowd.remove(kind).unwrap();
    session.await_reload();
    assert_eq!(session.host().inspector.selected(), None);
    let rescued = fs::read_to_string(path.with_extension("edited1.toml")).unwrap();
    assert_eq!(
        rescued,
        guard_with(&[("\"Idle\"", "\"Run\""), ("\"top\" }", "\"top\", weight = 0.5 }")])
    );
}

#[test]
fn an_inspector_can_be_a_resource_of_an_engine() {
    let inspector = std::sync::Arc::new(Inspector::default());
    assert_eq!(std::thread::spawn(move || inspector.selected()).join().unwrap(), None);
}

#[test]
fn closing_the_panels_ends_their_own_pause_and_not_the_games() {
    let mut session = Session::guards(1).alone();
    session.click("Back");
    assert_eq!(session.host().paused, Some(true));
    session.click("Close");
    assert_eq!(session.host().paused, Some(false));

    session.host().paused = Some(true);
    let mut session = session.alone();
    session.click("Close");
    assert_eq!(session.host().paused, Some(true));
}

#[test]
fn whatever_a_character_carries_follows_its_preview() {
    let mut session = Session::boxers(BOXER);
    let crowd = &mut session.host().crowd;
    let ids: Vec<_> = crowd.characters().map(|boxer| boxer.id()).collect();
    let hand = crowd.library().socket(crowd.library().kinds().next().unwrap(), "hand_l").unwrap();
    crowd.attach(ids[1], crate::Attach::to(ids[0], hand)).unwrap();
    for (nth, carried_at) in [(0, Vec3::new(0.5, 1.0, 0.5)), (1, Vec3::new(0.5, 1.25, 0.0))] {
        session.host().inspector.select(Some(ids[nth]));
        session.settle();
        session.open_clip("Jab");
        session.fill("Clip time", "1");
        session.assert_hands(nth, [0.0, 0.5], [0.0; 2]);
        let mut frame = crate::program::Frame::new();
        session.host().crowd.write_frame(&Default::default(), &mut frame).unwrap();
        let carried = frame.instances().nth(1).unwrap().placement.position;
        assert!(frame.len() == 2 && carried.abs_diff_eq(carried_at, 2e-3), "{carried}");
    }
}
