//! `throng trace` and `throng schema`.

use serde_json::{Value, json};
use tempfile::TempDir;

/// Runs `throng` in a folder that has `charger.glb`, and `test.toml` with this text.
fn throng(text: &str, arguments: &str) -> (i32, String, String) {
    static MODEL: std::sync::LazyLock<Vec<u8>> =
        std::sync::LazyLock::new(|| throng::bestiary::glb("charger").unwrap());
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("charger.glb"), &*MODEL).unwrap();
    std::fs::write(folder.path().join("test.toml"), text).unwrap();
    let output = crate::support::cli::throng(&folder, arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

const BLUEPRINT: &str = "format = 1
model = 'charger.glb'
variables = { go = false, v = [0, 0, 0], hand = ['left', 'right'], n.int = 0, poke = 'trigger', pokes = 0 }
event_graph.update = ['pokes = pokes + (poke ? 1 : 0)']
clips.wave = { animation = '#1', notifies = [{ name = 'hello', at = 0.05 }] }
montages.wave = { clip = 'wave', slot = 'arms', blend_in = 0.4, looping = true, root_motion = 'own' }
layers = [{ pose = 'legs' }, { slot = 'arms' }]
[nodes.legs]
type = 'state_machine'
states = { idle = '#0', gone = '' }
transitions = [{ from = 'idle', to = 'gone', when = 'go' }]
";

fn trace(arguments: &str) -> Vec<Value> {
    let (status, lines, errors) = throng(BLUEPRINT, &format!("trace test.toml --json {arguments}"));
    assert_eq!((status, errors.as_str()), (0, ""));
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn trace_prints_a_line_a_step_and_shortens_the_last() {
    let times: Vec<Value> =
        trace("--seconds 0.25 --dt 0.1").iter().map(|line| line["time"].clone()).collect();
    assert_eq!(times, [0.1, 0.2, 0.25]);
    assert_eq!(trace("--seconds 1").len(), 60);
}

#[test]
fn follow_moves_the_placement_so_that_a_warp_arrives() {
    let text = BLUEPRINT
        .replace("looping = true", "duration = 0.3, warp = { target = 'v', facing = 180 }");
    let cues = "test.toml --json --follow --at 0:set:v=3,0,-4 --at 0:play:wave";
    for command in ["trace --seconds 0.5", "pose --backend cpu --time 0.5"] {
        let (status, lines, errors) = throng(&text, &format!("{command} {cues}"));
        assert_eq!((status, errors.as_str()), (0, ""));
        let last: Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
        let number = |field: &str, index: usize| last["placement"][field][index].as_f64().unwrap();
        super::assert_near(number("position", 0), 3.0);
        super::assert_near(number("position", 2), -4.0);
        super::assert_near(number("rotation", 1).abs(), 1.0);
    }
}

#[test]
fn an_action_applies_before_the_first_step_that_starts_at_or_after_its_time() {
    let lines =
        trace("--seconds 0.5 --dt 0.1 --at 0.3:stop:wave --at 0.05:play:wave --at 0.3:set:go=true");
    let states: Vec<&Value> = lines.iter().map(|line| &line["states"]["legs"]).collect();
    assert_eq!(states, ["idle", "idle", "idle", "gone", "gone"]);
    let kinds = |line: &Value| {
        line["events"]
            .as_array()
            .unwrap()
            .iter()
            .map(|event| event["kind"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(kinds(&lines[1]), ["montage_started", "notify"]);
    assert_eq!(kinds(&lines[3])[0], "montage_interrupted");
    let (clip, request) = (&lines[1]["clips"][1], &lines[1]["requests"][0]);
    assert_eq!(
        json!([clip["clip"], clip["layer"], clip["time"], clip["weight"]]),
        json!(["wave", 1, 0.1, 0.25])
    );
    assert_eq!(
        json!([request["slot"], request["layer"], lines[1]["displacement_owner"]]),
        json!(["arms", 1, "wave"])
    );
    assert_eq!(
        lines[0]["root_motion"],
        json!({"translation": [0.0, 0.0, 0.0], "rotation": [0.0, 0.0, 0.0, 1.0]})
    );
}

#[test]
fn an_action_sets_a_variable_of_any_type() {
    let lines = trace(
        "--seconds 0.1 --at 0:set:v=1,2,3.5 --at 0:set:hand=right --at 0:set:n=-4 --at 0:set:poke=true",
    );
    assert_eq!(
        lines[5]["variables"],
        json!({"go": false, "v": [1.0, 2.0, 3.5], "hand": "right", "n": -4, "pokes": 1.0})
    );
}

#[test]
fn a_tag_is_a_string_whatever_it_is_called() {
    let blueprint = BLUEPRINT.replace("'left'", "'null'");
    let (_, line, _) = throng(&blueprint, "trace test.toml --seconds 0.01 --json");
    assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["variables"]["hand"], "null");
}

#[test]
fn of_a_machine_that_runs_twice_the_one_that_stays_is_told() {
    let layers = "[{ pose = 'either' }, { slot = 'arms' }]
        nodes.either = { type = 'select', input = 'go', cases = { true = 'legs', false = 'wrapped' }, crossfade = 1 }
        nodes.wrapped = { type = 'layers', layers = [{ pose = 'legs' }] }";
    let blueprint = BLUEPRINT
        .replace("[{ pose = 'legs' }, { slot = 'arms' }]", layers)
        .replace("when = 'go'", "when = 'state_time > 0.25'");
    let arguments = "trace test.toml --seconds 0.6 --dt 0.1 --at 0.5:set:go=true --json";
    let (_, lines, errors) = throng(&blueprint, arguments);
    let lines = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let states: Vec<Value> = lines.skip(4).map(|line| line["states"]["legs"].clone()).collect();
    assert_eq!(states, ["gone", "idle"], "{errors}");
}

#[test]
fn a_wrong_name_or_value_exits_1_before_any_step_and_wrong_usage_exits_2() {
    let cases = [
        ("--at 9:play:wav", 1, "did you mean `wave`?"),
        ("--at 9:set:og=1", 1, "no variable `og`"),
        ("--at 9:set:go=maybe", 1, "true or false"),
        ("--at 9:set:hand=foot", 1, "one of left, right"),
        ("--at 9:jump:wave", 2, "TIME:play:NAME"),
        ("--dt 0", 2, "at least"),
    ];
    for (arguments, expected, message) in cases {
        let (status, lines, errors) =
            throng(BLUEPRINT, &format!("trace test.toml --seconds 1 {arguments}"));
        assert!(
            status == expected && lines.is_empty() && errors.contains(message),
            "{arguments}: {errors}"
        );
    }
}

#[test]
fn all_of_a_file_s_mistakes_come_at_once_in_order() {
    let broken = BLUEPRINT
        .replace("poke ? 1 : 0", "poke")
        .replace("blend_in", "blendin")
        .replace("[{ pose = 'legs' }", "[7, { pose = 'legs', mask = 'upper' }")
        .replace("to = 'gone'", "to = 'goen'");
    let (status, _, errors) = throng(&broken, "trace test.toml --seconds 1");
    let places: Vec<String> = errors
        .lines()
        .map(|line| {
            line.trim_start_matches("error: ").split(": ").take(2).collect::<Vec<_>>().join(" ")
        })
        .collect();
    let expected = [
        "test.toml:4:23 event_graph.update[0]",
        "test.toml:6:49 montages.wave.blendin",
        "test.toml:7:11 layers[0]",
        "test.toml:7:31 layers[1].mask",
        "test.toml:11:33 nodes.legs.transitions[0].to",
    ];
    assert_eq!((status, places), (1, expected.map(String::from).into()));
}

#[test]
fn a_missing_model_is_told_at_its_line() {
    let (status, _, errors) =
        throng(&BLUEPRINT.replace("charger.glb", "gone.glb"), "trace test.toml --seconds 1");
    assert!(
        status == 1
            && errors.contains("test.toml:2:1: model: no such file")
            && errors.contains("gone.glb"),
        "{errors}"
    );
}

#[test]
fn a_bare_model_plays_its_clips_and_the_text_is_for_people() {
    let (status, lines, _) =
        throng("", "trace charger.glb --seconds 0.5 --dt 0.25 --at 0.25:play:walk");
    assert!(
        status == 0 && lines.starts_with("  0.250  [0] ") && lines.contains("montage_started walk"),
        "{lines}"
    );
}

#[test]
fn schema_prints_the_format_s_json_schema() {
    let schema: Value = serde_json::from_str(&throng("", "schema").1).unwrap();
    assert!(schema["$schema"].as_str().unwrap().contains("json-schema.org"));
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(schema["$defs"]["Montage"]["properties"]["blend_in"]["type"], "number");
}

#[test]
fn a_period_leaves_every_event_in_its_step() {
    let events = |period: u32| -> Vec<Vec<Value>> {
        let steps = trace(&format!(
            "--seconds 2 --at 0.3:play:wave --at 1.1:set:go=true --period {period}"
        ));
        let names = |step: &Value| {
            step["events"].as_array().unwrap().iter().map(|event| event["name"].clone()).collect()
        };
        steps.iter().map(names).collect()
    };
    assert!(events(1).concat().contains(&json!("hello")) && events(20) == events(1));
    assert_eq!(throng(BLUEPRINT, "trace test.toml --seconds 1 --period 0").0, 2);
}
