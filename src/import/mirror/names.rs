//! Finds the name of the same thing on the other side of a body.

/// `name` with each word for a side swapped, in the same case: `hand_l`, `LeftFoot`, `Bip01 R Calf`.
pub(crate) fn other_side(name: &str) -> String {
    let letters: Vec<(usize, char)> = name.char_indices().collect();
    let is_lower = |index: usize| letters.get(index).is_some_and(|own| own.1.is_lowercase());
    let mut swapped = String::new();
    let mut start = 0;
    for (index, &(at, letter)) in letters.iter().enumerate().skip(1) {
        let starts_word = letter.is_alphabetic() != letters[index - 1].1.is_alphabetic()
            || (letter.is_uppercase() && (is_lower(index - 1) || is_lower(index + 1)));
        if starts_word {
            swapped += &swap_word(&name[start..at]);
            start = at;
        }
    }
    swapped + &swap_word(&name[start..])
}

fn swap_word(word: &str) -> String {
    const LETTERS: [[&str; 2]; 2] = [["l", "r"], ["L", "R"]];
    const WORDS: [[&str; 2]; 3] = [["left", "right"], ["Left", "Right"], ["LEFT", "RIGHT"]];
    let both_ways = |[a, b]: [&'static str; 2]| [(a, b), (b, a)];
    let letter = LETTERS.into_iter().flat_map(both_ways).find(|own| own.0 == word);
    // A side may be run into the next word, as in `lefthand`.
    let prefix = || WORDS.into_iter().flat_map(both_ways).find(|own| word.starts_with(own.0));
    letter
        .or_else(prefix)
        .map_or(word.into(), |(own, other)| format!("{other}{}", &word[own.len()..]))
}

#[cfg(test)]
mod tests {
    use super::other_side;

    #[test]
    fn only_words_for_sides_are_swapped() {
        let pairs = [
            ("hand_l", "hand_r"),
            ("DEF-upper_arm.L.001", "DEF-upper_arm.R.001"),
            ("mixamorig:LeftUpLeg", "mixamorig:RightUpLeg"),
            ("LHipJoint", "RHipJoint"),
            ("lThigh", "rThigh"),
            ("FootL2", "FootR2"),
            ("lefthand", "righthand"),
            ("eyeBlinkLeft", "eyeBlinkRight"),
            ("é_LEFT", "é_RIGHT"),
        ];
        for (left, right) in pairs {
            assert_eq!([other_side(left), other_side(right)], [right, left]);
        }
        for name in ["", "Roll", "lower_leg", "upright", "CTRL", "Tail"] {
            assert_eq!(other_side(name), name);
        }
    }
}
