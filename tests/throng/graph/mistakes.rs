//! Mistakes are never silent.

use throng::blueprint::{Blueprint, Source};
use throng::{Crowd, Diagnostic, Error, limits};

use super::solo::add;
use super::*;
use crate::support::random::Random;

/// The errors in a blueprint, or if there are none, its warnings.
fn diagnostics(text: &str) -> Vec<Diagnostic> {
    let mut crowd = Crowd::new();
    match add(&mut crowd, text) {
        Ok(kind) => crowd.library().info(kind).unwrap().warnings.clone(),
        Err(Error::Input(found)) => found,
        Err(other) => panic!("{other}"),
    }
}

/// Checks that the only mistake is on the last line of `text`.
#[track_caller]
fn assert_told(text: &str, cause: &str, mend: &str) {
    let found = diagnostics(text);
    let [only] = &found[..] else { panic!("expected one message, found {found:#?}") };
    assert!(
        only.to_string().starts_with(&format!("test.toml:{}:", 1 + text.lines().count())),
        "{only}"
    );
    assert!(
        only.cause.contains(cause) && only.mend.as_ref().is_some_and(|own| own.contains(mend)),
        "{only}"
    );
}

#[test]
fn an_unknown_name_gets_the_nearest_one() {
    assert_told("clips.Strid = {}", "unknown clip `Strid`", "`Stride`");
    assert_told(
        "layers = [{ slot = 's' }]\nmontages.m = { clip = 'Kik', slot = 's' }",
        "unknown clip `Kik`",
        "`Kick`",
    );
    assert_told("masks.m.from = 'Spine'", "unknown joint `Spine`", "`spine`");
    assert_told(
        "variables.speed = 0\nlayers = [{ pose = 'A', weight = 'sped' }]",
        "unknown variable `sped`",
        "`speed`",
    );
    assert_told(
        "layers = [{ slot = 'attack' }]\nslots.atack = {}",
        "unknown slot `atack`",
        "`attack`",
    );
    assert_told(
        "nodes.walk = { type = 'clip', clip = 'A' }\nlayers = [{ pose = 'wlak' }]",
        "unknown node",
        "`walk`",
    );
    assert_told(
        "masks.upper.from = 'spine'\nlayers = [{ pose = 'A', mask = 'uper' }]",
        "unknown mask",
        "`upper`",
    );
    assert_told(
        "layers = [{ pose = 'A', weight = 'clmap(1, 2, 3)' }]",
        "unknown function",
        "`clamp`",
    );
    assert_told(
        "clips.A.curves.plant = [[0, 1]]\nsettings.time_scale = \"curve('plnt')\"",
        "unknown curve",
        "`plant`",
    );
    assert_told(
        "variables.hand = ['left']\nlayers = [{ pose = 'A', weight = \"hand == 'lft'\" }]",
        "unknown tag",
        "`left`",
    );
    assert_told("stances.one = {}\nstances.two.parent = 'on'", "unknown stance", "`one`");
    assert_told("hide = ['helmt']", "unknown mesh", "`helmet`");
}

#[test]
fn unknown_keys_and_wrong_types_are_errors() {
    assert_told(
        "layers = [\n{ pose = 'A' },\n{ pose = 'B', wieght = 1 }]",
        "unknown key",
        "`weight`",
    );
    assert_told("[nodes.n]\ntype = 'blendspace'", "unknown type `blendspace`", "`blend_space`");
    assert_told("[nodes.n]\ntype = 'clip'\nclip = 'A'\nloop = true", "unknown key", "`looping`");
    assert_told("nodes.n = { type = 'clip' }", "`clip` is missing", "add `clip");
    assert_told(
        "layers = [{ pose = 'A', blend = 'add' }]",
        "\"add\" is not allowed",
        "\"override\" or \"additive\"",
    );
    assert_told("settings.max_blends = 1.5", "1.5 is not allowed", "whole number");
    assert_told("variables.x = nan", "not finite", "a number");
    assert_told("variables.v = [1, 2]", "has 2 items", "write 3");
}

#[test]
fn a_mask_that_selects_nothing_is_an_error() {
    assert_told("masks.m = { from = 'arm', exclude = 'spine' }", "selects nothing", "exclude less");
    assert_told(
        "masks.m.ramp = ['arm', 'spine']",
        "`spine` is not below `arm`",
        "nearer the root first",
    );
}

#[test]
fn a_plain_clip_on_an_additive_layer_or_slot_and_the_reverse_are_errors() {
    assert_told("layers = [{ pose = 'A', blend = 'additive' }]", "plain clip `A`", "additive = {");
    assert_told(
        "layers = [{ slot = 's', blend = 'additive' }]\nmontages.m = { clip = 'A', slot = 's' }",
        "plain clip",
        "[clips.A]",
    );
    assert_told(
        "clips.A.additive = {}\nlayers = [{ pose = 'A' }]",
        "additive clip `A`",
        "blend = \"additive\"",
    );
    assert_told(
        "clips.A.additive = {}\nlayers = [{ slot = 's' }]\nmontages.m = { clip = 'A', slot = 's' }",
        "additive clip",
        "blend",
    );
}

#[test]
fn an_additive_slot_grouped_with_an_override_slot_is_an_error() {
    let text = "layers = [{ slot = 'attack' }, { slot = 'flinch', blend = 'additive' }]\nslots.flinch.group = 'attack'";
    assert_told(
        text,
        "additive slot `flinch` is grouped with the override slot `attack`",
        "a group of its own",
    );
}

#[test]
fn a_montage_whose_slot_is_not_in_the_graph_is_an_error() {
    assert_told(
        "montages.m = { clip = 'A', slot = 'arms' }",
        "slot `arms` is not in the graph",
        "add a layer",
    );
    assert_told(
        "layers = [{ slot = 'arm' }]\nmontages.m = { clip = 'A', slot = 'arms' }",
        "not in the graph",
        "`arm`",
    );
}

#[test]
fn a_cycle_is_an_error() {
    let nodes = "layers = [{ pose = 'a' }]
                 nodes.a = { type = 'layers', layers = [{ pose = 'b' }] }
                 nodes.b = { type = 'state_machine', states.s = 'a' }";
    assert_told(nodes, "a cycle of nodes: a -> b -> a", "another pose");
    assert_told(
        "layers = [{ pose = '@x' }]\nstances.s.poses.x = '@x'",
        "a cycle of nodes",
        "another pose",
    );
    assert_told("stances.s.parent = 's'", "its own ancestor", "remove");
    let conduits = "layers = [{ pose = 'm' }]\n[nodes.m]\ntype = 'state_machine'\nstates.s = 'A'
                    transitions = [{ from = ['s', 'c'], to = 'c' }]\nconduits.c = 'true'";
    assert_told(conduits, "a cycle of conduits", "to a state");
}

#[test]
fn an_unreachable_state_and_an_unused_node_are_warned_of() {
    let text = "layers = [{ pose = 'm' }]\n[nodes.m]\ntype = 'state_machine'\nstates.a = 'A'\nstates.b = 'B'";
    assert_told(text, "the state `b` is unreachable", "add a transition");
    assert!(add(&mut Crowd::new(), text).is_ok());
    assert_told(
        "nodes.spare = { type = 'clip', clip = 'A' }",
        "nothing uses this node",
        "remove it",
    );
    assert!(add(&mut Crowd::new(), "nodes.spare = { type = 'clip', clip = 'Nothing' }").is_err());
}

#[test]
fn a_type_or_syntax_error_in_an_expression_is_an_error() {
    let cases = [
        ("flag = speed", "is a number, where a condition is needed", "compare it"),
        ("speed = speed + flag", "`+` is a condition", "x ? 1 : 0"),
        ("flag = flag && speed", "`&&` is a number", "compare it"),
        ("speed = v", "is a vector", "length"),
        ("count = speed / 2", "whole number is needed", "round"),
        ("speed = clamp(speed)", "wrong number of arguments", "clamp(x, least, most)"),
        ("speed = time_left", "no meaning here", "transition"),
        ("speed = (1 +", "ends too soon", "a name or a number"),
        ("flag = speed = 1", "`=` assigns", "`==`"),
        ("speed == 1", "assigns nothing", "variable = expression"),
    ];
    for (line, cause, mend) in cases {
        let variables = "variables = { speed = 0, flag = false, v = [0, 0, 0], count.int = 0 }";
        assert_told(&format!("{variables}\nevent_graph.update = [{line:?}]"), cause, mend);
    }
}

#[test]
fn a_variant_with_no_default_body_is_an_error() {
    assert_told(
        "variables.heavy = false\nvariants.v.bodies.heavy = 'heavy_body'",
        "no default body",
        "default = ",
    );
}

#[test]
fn a_selection_on_a_boolean_names_both_its_branches() {
    let select = |cases: &str| {
        format!(
            "variables.on = true\nlayers = [{{ pose = 'n' }}]\nnodes.n = {{ type = 'select', input = 'on', cases = {cases} }}"
        )
    };
    assert_told(&select("['A', 'B']"), "this list is not allowed", "a table");
    assert_told(&select("{ true = 'A' }"), "needs both branches", "false = ");
    assert_told(&select("{ true = 'A', 0 = 'B' }"), "unknown case `0`", "`false`");
}

#[test]
fn numbers_that_make_no_sense_are_errors() {
    assert_told("clips.C.notifies = [{ name = 'n', at = 0.7 }]", "outside the clip", "0 to 0.500");
    assert_told(
        "clips.C.windows = [{ name = 'w', from = 0.3, to = 0.2 }]",
        "no length",
        "`from` before `to`",
    );
    assert_told("layers = [{ pose = 'A', weight = 2 }]", "2 is not allowed", "0 to 1");
    assert_told(
        "layers = [{ slot = 's' }]\nmontages.m = { clip = 'A', slot = 's', blend_in = -1 }",
        "-1 is not",
        "0 or more",
    );
    let twins = "layers = [{ pose = 'n' }]\n[nodes.n]\ntype = 'blend_space'\naxes = [{ input = 0 }]
                 samples = [{ clip = 'A', at = 1 },\n{ clip = 'B', at = 1 }]";
    assert_told(twins, "same place", "move one");
}

#[test]
fn an_ambiguous_name_is_an_error_and_an_index_mends_it() {
    let load = |pose: &str| {
        let mut model = model();
        model.animations[1].name = "A".into();
        let blueprint = Blueprint::parse(
            &format!("format = 1\nlayers = [{{ pose = '{pose}' }}]"),
            "test.toml",
        )?;
        Source::new("test", blueprint, model).and_then(|source| Crowd::new().add(source))
    };
    assert!(
        load("A")
            .unwrap_err()
            .to_string()
            .ends_with("2 animations are called `A` (name one by index, as \"#0\")")
    );
    assert!(load("#1").is_ok());
}

#[test]
fn the_format_must_be_stated_and_known() {
    let message = |text| Blueprint::parse(text, "test.toml").unwrap_err().to_string();
    assert_eq!(
        message(""),
        "test.toml:1:1: the format is not stated (begin the file with `format = 1`)"
    );
    assert_eq!(
        message("\nformat = 2"),
        "test.toml:2:1: format: this release reads format 1, not 2"
    );
    assert!(message("format = 1\nmodel = \"C:\\models\\a.glb\"").contains("forward slashes"));
    assert!(
        Blueprint::parse("\u{feff}format = 1.0\r\nsettings.max_blends = 4.0\r\n", "test.toml")
            .is_ok()
    );
}

/// Wraps `innermost` in this many nodes.
fn nested(depth: usize, node: impl Fn(&str) -> String) -> String {
    let inner =
        |level: usize| if level + 1 == depth { "A".into() } else { format!("n{}", level + 1) };
    let nodes: String =
        (0..depth).map(|level| format!("nodes.n{level} = {}\n", node(&inner(level)))).collect();
    format!("layers = [{{ pose = 'n0' }}]\n{nodes}")
}

#[test]
fn deep_nesting_meets_a_stated_limit_and_never_the_stack_s() {
    let stack = |inner: &str| format!("{{ type = 'layers', layers = [{{ pose = '{inner}' }}] }}");
    let doubling = |inner: &str| {
        format!(
            "{{ type = 'layers', layers = [{}] }}",
            format!("{{ pose = '{inner}' }},").repeat(16)
        )
    };
    let machine = |inner: &str| format!("{{ type = 'state_machine', states.s = '{inner}' }}");
    let weighted = |weight: String| {
        format!("variables.v = [1, 2, 3]\nlayers = [{{ pose = 'A', weight = '{weight}' }}]")
    };
    let cases = [
        (nested(5_000, stack), limits::GRAPH_DEPTH),
        (nested(7, doubling), limits::LIVE_NODES),
        (nested(12, machine), limits::POSE_STACK),
        (weighted("(".repeat(100_000)), limits::EXPRESSION_DEPTH),
        (weighted("-".repeat(100_000)), limits::EXPRESSION_DEPTH),
        (weighted("1 + ".repeat(100_000) + "1"), limits::EXPRESSION_DEPTH),
        (weighted("true ? 1 : ".repeat(100_000)), limits::EXPRESSION_DEPTH),
        (
            weighted(format!("{}v{}.x", "normalize(".repeat(30), ")".repeat(30))),
            limits::EXPRESSION_SIZE,
        ),
        (format!("layers = [{}]", "{ pose = 'A' },".repeat(65)), limits::LAYERS),
    ];
    for (text, limit) in cases {
        let found = diagnostics(&text);
        assert!(
            found.iter().any(|own| own.cause.contains(&format!("the limit of {limit}"))),
            "{limit}: {}",
            found[0]
        );
    }
    for text in
        [format!("hide = {}", "[".repeat(100_000)), format!("{}a = 1", "a.".repeat(100_000))]
    {
        assert_eq!(diagnostics(&text).len(), 1);
    }
    Solo::new(&nested(limits::GRAPH_DEPTH - 1, stack)).step(0.1).assert_lifts([1.0; 4]);
}

#[test]
fn a_flood_of_mistakes_or_of_long_keys_is_refused_without_a_hang() {
    let unknown: String = (0..200_000).map(|key| format!("k{key} = 1\n")).collect();
    assert_eq!(diagnostics(&unknown).len(), 200_000);
    let long = format!("variables.{} = [{}]", "v".repeat(1 << 20), "1,".repeat(1 << 20));
    assert_told(&long, "keys are too long", "shorten");
}

#[test]
fn a_mistake_keeps_its_place_in_a_list_that_has_lost_items() {
    let text = "format = 1\nmodel = 'a.glb'\nhide = [1, 'x', 2, 3, 'body', 'y', 4]";
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.toml");
    std::fs::write(&path, text).unwrap();
    let model = r#"{ "asset": { "version": "2.0" }, "nodes": [{}] }"#;
    std::fs::write(folder.path().join("a.glb"), model).unwrap();
    let Err(Error::Input(found)) = Source::load(path, &Default::default()) else {
        panic!("it was not refused")
    };
    let unknown = found.iter().filter(|own| own.cause.contains("unknown mesh"));
    assert!(unknown.map(|own| &own.place).eq(["hide[1]", "hide[4]", "hide[5]"]), "{found:#?}");
}

#[test]
fn a_damaged_blueprint_loads_and_runs_or_is_refused_with_its_file_and_line() {
    let splices =
        ["", "0", "-1", "1e9", "'A'", "''", "[]", "{}", "true", "'*'", "'n0'", "'@p'", "\n", ","];
    let mut loaded = 0;
    for seed in 0..400 {
        let random = &mut Random::new(seed);
        let text = generate::blueprint(random);
        let mut words: Vec<&str> = text.split(' ').collect();
        let values: Vec<usize> =
            (1..words.len()).filter(|&index| words[index - 1] == "=").collect();
        let at = random.pick(&values);
        let splice =
            format!("{}{}", random.pick(&splices), if words[at].ends_with(',') { "," } else { "" });
        words[at] = &splice;
        let mut crowd = Crowd::new();
        match add(&mut crowd, &words.join(" ")) {
            Ok(kind) => {
                loaded += Solo::of(crowd, kind, Default::default())
                    .play("m0")
                    .run(0.1)
                    .program()
                    .len()
                    .min(1)
            }
            Err(Error::Input(found)) => {
                assert!(found.iter().all(|own| own.file.is_some() && own.position.is_some()))
            }
            Err(other) => panic!("seed {seed}: {other}"),
        }
    }
    assert!(loaded > 10, "only {loaded} loaded");
}

#[test]
fn a_window_that_rounding_leaves_no_length_is_an_error() {
    assert_told(
        "clips.C.windows = [{ name = 'w', from = 0.502, to = 0.508 }]",
        "no length",
        "`from` before `to`",
    );
}

#[test]
fn a_montage_cannot_share_the_name_that_fidgets_play_as() {
    let text = "layers = [{ slot = 's' }]\nmontages.idle_break = { clip = 'A', slot = 's' }";
    assert_eq!(diagnostics(text), []);
    assert_told(&format!("{text}\nidle_breaks.slot = 's'"), "`idle_break`", "rename");
}

#[test]
fn a_difference_that_cannot_be_seen_is_named() {
    assert_told("turn =\u{a0}90", "", "no-break space");
    assert_told(
        "masks.'t\u{ea}te'.from = 'arm'\nlayers = [{ pose = 'A', mask = 'te\u{302}te' }]",
        "unknown mask",
        "accents are encoded differently",
    );
}
