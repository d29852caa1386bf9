//! `throng bench`: what it reports, and that its workloads are as heavy as they claim. Never how fast.

use std::collections::BTreeMap;

use tempfile::tempdir;
use throng::EventKind;
use throng::program::Frame;

use crate::support::cli::{expect, json_lines, throng};
use crate::support::workload::{Horde, Workload};

#[test]
fn every_character_of_a_workload_plays_all_its_samples_on_all_its_joints() {
    let workloads = [
        (Workload::single(50), 67, 1, 1),
        (Workload::combat(50), 67, 3, 6),
        (Workload::deep(50), 112, 31, 33),
    ];
    for (workload, joints, layers, samples) in workloads {
        let (mut workload, mut frame) = (workload.unwrap(), Frame::new());
        (0..90).for_each(|_| workload.advance(&mut frame).unwrap());
        assert_eq!(
            (frame.len(), frame.assets()[0].rig().len(), frame.assets()[0].vertex_count()),
            (50, joints, 2_000)
        );
        for trace in workload.crowd.characters().map(|character| character.trace()) {
            let showing = trace.clips.iter().filter(|clip| clip.visible && clip.weight > 0.0);
            assert_eq!((trace.layers.len(), showing.count()), (layers, samples));
        }
    }
}

#[test]
fn each_workload_is_posed_in_one_dispatch_within_tolerance_and_pays_only_for_what_it_uses() {
    let report = &json_lines(
        &tempdir().unwrap(),
        "bench --workload combat,deep,battle --count 300 --frames 1",
    )[0];
    let results = report["results"].as_array().unwrap();
    assert!(report["adapter"]["name"].is_string() && report["adapter"]["software"].is_boolean());
    assert_eq!(
        results.iter().map(|result| result["backend"].as_str().unwrap()).collect::<Vec<_>>(),
        ["gpu", "cpu"].repeat(3)
    );
    for result in results {
        assert!(result["max_error"].as_f64().unwrap() < 1e-4, "{result}");
        assert_eq!(result["dispatches"], u32::from(result["backend"] == "gpu"));
        assert!(
            ["update", "upload", "evaluate"].iter().all(|stage| result["ms"][stage].is_number())
        );
    }
    assert!(results[0]["upload_bytes"].as_u64().unwrap() <= 192 * 300);
    assert_eq!(
        [0, 2].map(|index| results[index]["kernel_instructions"].as_array().unwrap().len()),
        [0, 4]
    );
}

#[test]
fn with_no_adapter_the_cpu_serves_unless_the_gpu_was_asked_for() {
    let folder = tempdir().unwrap();
    let without_adapter = |flags: &str| {
        let mut command =
            throng(&folder, &format!("bench --workload skin --count 5,20 --frames 1 {flags}"));
        command.env("WGPU_BACKEND", "noop");
        command
    };
    let table = expect(&mut without_adapter("--out chart.svg"), 0, "using the CPU evaluator");
    assert!(table.contains("20  cpu") && !table.contains("gpu"), "{table}");
    assert!(
        std::fs::read_to_string(folder.path().join("chart.svg")).unwrap().contains(">cpu, skin<")
    );
    expect(&mut without_adapter("--backend gpu"), 1, "no GPU adapter");
}

#[test]
fn bad_arguments_are_refused_before_any_work() {
    let folder = tempdir().unwrap();
    let cases = [
        ("--count 0", 2, "--count"),
        ("--count 99999999", 1, "limit"),
        ("--shared", 2, "horde"),
        ("--out a.png", 2, ".svg"),
        ("--out nowhere/a.svg", 1, "folder does not exist"),
        ("missing.glb --backend cpu", 1, "missing.glb"),
    ];
    for (flags, status, wanted) in cases {
        assert_eq!(expect(&mut throng(&folder, &format!("bench {flags}")), status, wanted), "");
    }
}

#[test]
fn a_reader_that_has_gone_is_no_error_and_does_not_cost_the_chart() {
    let (folder, (_, writer)) = (tempdir().unwrap(), std::io::pipe().unwrap());
    let line = "bench --workload single --backend cpu --count 1 --frames 1 --out chart.svg";
    expect(throng(&folder, line).stdout(writer), 0, "");
    assert!(folder.path().join("chart.svg").is_file());
}

#[test]
fn the_horde_has_its_mix_of_periods_and_corpses_and_walks_on_the_ground() {
    let (mut horde, mut frame) = (Horde::new(200, Default::default()).unwrap(), Frame::new());
    let positions = |horde: &Horde| -> Vec<_> {
        horde.crowd.characters().map(|character| character.placement().position).collect()
    };
    let (before, mut montages) = (positions(&horde), 0);
    for _ in 0..60 {
        horde.advance(&mut frame).unwrap();
        montages +=
            horde.step.events().filter(|event| event.kind == EventKind::MontageStarted).count();
    }
    let mut classes = BTreeMap::new();
    for (character, before) in horde.crowd.characters().zip(before) {
        let dead = horde.crowd.library().variable::<bool>(character.kind(), "dead").unwrap();
        let at = character.placement().position;
        let class = (character.update_period(), character.get(dead).unwrap(), at != before);
        *classes.entry(class).or_insert(0) += 1;
        assert!((at.y - frame.ground().unwrap().height_at(at.x, at.z)).abs() < 1e-4);
    }
    let moving = [((1, false, true), 4), ((4, false, true), 16), ((20, false, true), 160)];
    assert_eq!(classes, moving.into_iter().chain([((20, true, false), 20)]).collect());
    // One in five of 180 is 36.
    assert!(frame.len() == 200 && (20..55).contains(&montages), "{montages}");
}

#[test]
fn the_horde_steps_few_characters_and_shares_poses_when_asked() {
    let run = |flags: &str| {
        let line = format!("bench --workload horde --count 300 --frames 20 --backend cpu {flags}");
        let result = json_lines(&tempdir().unwrap(), &line)[0]["results"][0].take();
        assert!(result["max_error"].as_f64().unwrap() < 1e-4, "{result}");
        result["stepped"].as_f64().unwrap()
    };
    // Turns alone come to 2 + 8 / 4 + 80 / 20 in a hundred. Requests and events add some.
    assert!((0.08..0.3).contains(&run("--shared")));
    assert!(run("--every-frame") >= 0.9);
}
