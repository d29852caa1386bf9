//! Finds what a name on the command line means, or what it was meant to be.

use throng::blueprint::Blueprint;

use crate::failure::printable;

/// The index among `animations` of what `--clip` names. That may be one of the blueprint's own names
/// for an animation. A number is an index before it is a name.
pub fn find_clip(
    blueprint: &Blueprint,
    animations: &[&str],
    wanted: &str,
) -> Result<usize, String> {
    let renamed = blueprint.clips.get(wanted).and_then(|clip| clip.animation.as_deref());
    let name = renamed.unwrap_or(wanted);
    // Within a blueprint, only `#3` is an index.
    let number = name.strip_prefix('#').or(renamed.is_none().then_some(name));
    let index = number.and_then(|number| number.parse::<usize>().ok());
    let named: Vec<usize> = (0..animations.len()).filter(|&at| animations[at] == name).collect();
    let shown = printable(name);
    match (index, named.as_slice()) {
        (Some(index), _) if index < animations.len() => Ok(index),
        (_, &[only]) => Ok(only),
        (Some(index), []) => Err(format!("there is no clip {index}: it has {}", animations.len())),
        (None, []) => Err(format!("there is no clip `{shown}` ({})", suggest(name, animations))),
        (_, several) => Err(format!("clips {several:?} are all called `{shown}` (give an index)")),
    }
}

/// The one of `names` that a misspelt word is most like, if it is much like any.
pub fn nearest<'a>(word: &str, names: &[&'a str]) -> Option<&'a str> {
    let likeness = |name: &str| strsim::jaro_winkler(&word.to_lowercase(), &name.to_lowercase());
    let best = names.iter().copied().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    best.filter(|name| likeness(name) > 0.8)
}

/// The nearest of `names` to a misspelt word, or else a list of them.
pub fn suggest(word: &str, names: &[&str]) -> String {
    const LISTED: usize = 12;
    printable(&match nearest(word, names) {
        Some(name) => format!("did you mean `{name}`?"),
        None if names.is_empty() => "there are none".into(),
        None if names.len() > LISTED => format!("try {}, ...", names[..LISTED].join(", ")),
        None => format!("try {}", names.join(", ")),
    })
}
