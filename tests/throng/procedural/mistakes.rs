//! Mistakes in steps, faces, parts, sockets, attachments and capsules.

use throng::{Crowd, Error};

use super::{actor, models};

/// Each line of a blueprint, with part of the cause and part of the mend that it is told with.
const MISTAKES: &[(&str, &str, &str)] = &[
    ("steps = [{ type = 'leg' }]", "unknown type `leg`", "`legs`"),
    (
        "steps = [{ type = 'legs', stride = 2, legs = [] }]",
        "stride warping has no legs",
        "name them",
    ),
    (
        "steps = [{ type = 'legs', stride = 2 }, { type = 'legs', name = 'more', stride = 2 }]",
        "stride warping is applied twice",
        "one step",
    ),
    (
        "steps = [{ type = 'legs', legs = [['thigh_l', 'shin_l', 'fot_l']] }]",
        "unknown joint `fot_l`",
        "`foot_l`",
    ),
    (
        "steps = [{ type = 'legs', legs = [['shin_l', 'thigh_l', 'foot_l']] }]",
        "is not below",
        "change",
    ),
    ("steps = [{ type = 'legs', weight = 2 }]", "2 is not allowed", "0 to 1"),
    ("steps = [{ type = 'legs', stride = 'sped' }]", "`sped`", "`speed`"),
    ("steps = [{ type = 'twist' }]", "needs a `target`", "one, not both"),
    (
        "steps = [{ type = 'twist', yaw = 1 }, { type = 'twist', yaw = 2 }]",
        "also called `twist`",
        "`name`",
    ),
    ("steps = [{ type = 'gaze', target = 'speed' }]", "type error", "vec(x, y, z)"),
    (
        "steps = [{ type = 'gaze', yaw = 1, joints = ['head', 'neck'] }]",
        "`neck` is not below `head`",
        "one chain",
    ),
    (
        "steps = [{ type = 'gaze', yaw = 1, joints = [{ joint = 'neck', share = 0.7 }, { joint = 'head', share = 0.7 }] }]",
        "more than 1",
        "smaller",
    ),
    ("steps = [{ type = 'override' }]", "overrides no joint", "`joints`"),
    ("steps = [{ type = 'reach', socket = 'head' }]", "`joints` is missing", "add"),
    (
        "steps = [{ type = 'reach', joints = ['upperarm_l', 'forearm_l', 'hand_l'] }]",
        "needs a `target` or a `socket`",
        "one, not both",
    ),
    (
        "steps = [{ type = 'reach', joints = ['upperarm_l', 'hand_l', 'forearm_l'], socket = 'head' }]",
        "`forearm_l` is not below `hand_l`",
        "in that order",
    ),
    (
        "steps = [{ type = 'reach', joints = ['upperarm_l', 'forearm_l', 'hand_l'], socket = 'hed' }]",
        "unknown socket `hed`",
        "`head`",
    ),
    (
        "steps = [{ type = 'reach', joints = ['upperarm_l', 'forearm_l', 'hand_l'], socket = 'hand_l' }]",
        "moves with the limb",
        "another part",
    ),
    (
        "steps = [{ type = 'reach', joints = ['upperarm_l', 'forearm_l', 'hand_l'], target = 'speed' }]",
        "type error",
        "vec(x, y, z)",
    ),
    ("face.expressions.glad.curves = { smil = 1 }", "unknown face curve `smil`", "`smile`"),
    (
        "face.expressions.glad.pulse = { curve = 'blnk', rate = 1 }",
        "unknown face curve `blnk`",
        "`blink`",
    ),
    ("face.curves.glad = { smil = 1 }", "unknown morph target `smil`", "`smile`"),
    (
        "face.rules = [{ when = 'speed > 1', expression = 'frwn' }]",
        "unknown expression `frwn`",
        "`frown`",
    ),
    ("face.talk = { while = 'sped' }", "`sped`", "`speed`"),
    ("face.blink.duration = 0", "0 is not allowed", "more than 0"),
    ("profiles.glum.faces = ['frown']", "has no face", "[face]"),
    ("profiles.shy.faces_when = [{ when = 'true', faces = 'frown' }]", "has no face", "[face]"),
    ("parts.plat = {}", "unknown mesh `plat`", "`plate`"),
    ("parts.plate.layer = { pose = 'wave' }", "additive", "additive"),
    ("sockets.grip.joint = 'hnd_l'", "unknown joint `hnd_l`", "`hand_l`"),
    ("attachments.hat = { socket = 'hed', mesh = 'plate' }", "unknown socket `hed`", "`head`"),
    ("attachments.hat = { socket = 'head' }", "nothing to show", "`mesh`"),
    ("capsules = [{ joint = 'head', radius = 0 }]", "0 is not allowed", "more than 0"),
    ("capsules = [{ joint = 'head', to = 'nek', radius = 1 }]", "unknown joint `nek`", "`neck`"),
];

#[test]
fn each_mistake_is_told_once_with_its_line_and_a_mend() {
    for (line, cause, mend) in MISTAKES {
        let text = format!("variables.speed = 0.0\nlayers = [{{ pose = 'walk' }}]\n{line}");
        let Err(Error::Input(found)) = actor::add(&mut Crowd::new(), &text, models::biped()) else {
            panic!("{line} was accepted");
        };
        let [only] = &found[..] else { panic!("{line} gave {found:?}") };
        let is_mended = only.mend.as_ref().is_some_and(|own| own.contains(mend));
        assert!(only.cause.contains(cause) && is_mended, "{line} gave {only}");
        assert_eq!(only.position.map(|at| at.0), Some(4), "{only}");
    }
}

#[test]
fn steps_that_find_nothing_to_work_on_say_so() {
    let mut crowd = Crowd::new();
    let text = "layers = [{ pose = 'walk' }]\nsteps = [{ type = 'gaze', yaw = 1 }]";
    let error = actor::add(&mut crowd, text, models::quadruped()).unwrap_err().to_string();
    assert!(error.contains("no humanoid") && error.contains("list its `joints`"), "{error}");
    let kind =
        actor::add(&mut crowd, "layers = [{ pose = 'walk' }]\nface = {}", models::quadruped());
    assert!(
        crowd.library().info(kind.unwrap()).unwrap().warnings[0].cause.contains("no morph targets")
    );
}
