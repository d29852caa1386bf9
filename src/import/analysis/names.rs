//! Reads names as riggers write them: `mixamorig:LeftUpLeg`, `DEF-upper_arm.L`, `Bip01 R Calf`.

/// Words that mark a joint as a control or a helper of the rig, and no part of the body.
const CONTROLS: [&str; 16] = [
    "ik", "fk", "pole", "target", "control", "ctrl", "mch", "org", "roll", "twist", "slot",
    "socket", "helper", "adj", "share", "sec",
];

/// Ends the name of a node that holds the scale of its parent, an FBX node.
pub(crate) const SCALE_HELPER: &str = " (scale)";
/// Ends the name of a node that holds the mesh of its parent, an FBX node.
pub(crate) const GEOMETRY_HELPER: &str = " (geometry)";

/// A name without the `namespace:` or `Armature|` that exporters put before it.
pub(crate) fn bare_name(name: &str) -> &str {
    name.rsplit([':', '|']).find(|part| !part.is_empty()).unwrap_or(name)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Left,
    Right,
}

impl Side {
    pub fn name(self) -> &'static str {
        if self == Self::Left { "left" } else { "right" }
    }
}

/// The words of a name, in lower case, without its numbers.
#[derive(Clone)]
pub(crate) struct Words(Vec<String>);

impl Words {
    pub fn new(name: &str) -> Self {
        let letters: Vec<char> = name.chars().take(256).collect();
        let mut spaced = String::new();
        for (index, &letter) in letters.iter().enumerate() {
            let lower = |at: Option<usize>| {
                at.and_then(|at| letters.get(at)).is_some_and(|c| c.is_lowercase())
            };
            if letter.is_uppercase() && (lower(index.checked_sub(1)) || lower(Some(index + 1))) {
                spaced.push(' ');
            }
            spaced.extend(if letter.is_alphabetic() { letter } else { ' ' }.to_lowercase());
        }
        // A side may be run into the next word, as in `lefthand`.
        let split = |word| {
            let side = ["left", "right"].into_iter().find(|side| str::starts_with(word, side));
            <[&str; 2]>::from(str::split_at(word, side.map_or(0, str::len)))
        };
        let words = spaced.split_whitespace().flat_map(split).filter(|word| !word.is_empty());
        Self(words.map(str::to_owned).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Whether it has one of `wanted`, as one word or as two in a row.
    pub fn has(&self, wanted: &[&str]) -> bool {
        let joined = |pair: &[String], word: &&str| word.strip_prefix(&pair[0]) == Some(&pair[1]);
        self.iter().any(|word| wanted.contains(&word))
            || self.0.windows(2).any(|pair| wanted.iter().any(|word| joined(pair, word)))
    }

    pub(super) fn side(&self) -> Option<Side> {
        let left = self.has(&["l", "left"]).then_some(Side::Left);
        left.xor(self.has(&["r", "right"]).then_some(Side::Right))
    }

    pub(crate) fn is_control(&self) -> bool {
        self.iter().any(|word| CONTROLS.contains(&word))
    }
}
