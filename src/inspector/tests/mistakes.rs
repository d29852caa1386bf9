use egui::Event;

use super::*;

const MISSPELT: &str = "unknown variable `sped` (did you mean `speed`?)";

impl Session {
    /// Types over the last field with this label, which keeps the keyboard.
    fn type_into(&mut self, label: &str, text: &str) {
        self.window.get_all_by_label(label).last().unwrap().focus();
        self.settle();
        self.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.type_on(text);
    }

    fn type_on(&mut self, text: &str) {
        self.window.event(Event::Text(text.into()));
        self.settle();
    }

    /// Checks that a message is on the line below a field.
    #[track_caller]
    fn assert_below(&self, label: &str, message: &str) {
        let field = self.window.get_all_by_label(label).last().unwrap().rect();
        let gap = self.window.get_by_label_contains(message).rect().min.y - field.max.y;
        assert!((0.0..10.0).contains(&gap), "it is {gap} points below");
    }

    fn offers(&self, word: &str) -> bool {
        let mut buttons = self.window.query_all_by_role(egui::Role::Button);
        buttons.any(|button| {
            use egui_kittest::kittest::NodeT;
            button
                .accesskit_node()
                .label()
                .is_some_and(|label| label.starts_with(&format!("{word} ")))
        })
    }
}

fn cold_guard() -> String {
    guard_with(&[(
        "doubled = 0.0\n",
        "doubled = 0.0\ncold = false\nmood = [\"calm\", \"angry\"]\n",
    )])
}

fn at_a_rule() -> Session {
    let mut session = Session::guard(&cold_guard());
    session.double_click("node brain");
    session.click("idle to move");
    session
}

#[test]
fn a_mistake_shows_at_its_field_as_it_is_typed_and_no_file_is_read() {
    let mut session = at_a_rule();
    fs::remove_file(session.folder.path().join("guard.bin")).unwrap();
    session.type_into("Rule", "cold && sped < 1");
    session.assert_below("Rule", MISSPELT);
    assert!(session.shows("1 mistake"));
    session.type_into("Rule", "cold && speed");
    session.assert_below("Rule", "is a number, where a condition is needed");
    session.type_on(" < 1");
    assert!(!session.shows("mistake") && !session.shows("is needed"));
    assert_eq!(fs::read_to_string(session.path()).unwrap(), cold_guard());
}

#[test]
fn a_rule_is_completed_with_variables_functions_tags_and_montages() {
    let mut session = at_a_rule();
    session.type_into("Rule", "s");
    assert!(["speed", "state_time", "sqrt"].iter().all(|word| session.offers(word)));
    assert!(!session.offers("cold"));
    session.press(Modifiers::NONE, Key::Tab);
    for typed in [" > 1 && mood == 'an", " && !playi", "'"] {
        session.type_on(typed);
        session.press(Modifiers::NONE, Key::Tab);
    }
    session.type_on(") && ti");
    session.press(Modifiers::NONE, Key::ArrowDown);
    session.press(Modifiers::NONE, Key::ArrowUp);
    session.press(Modifiers::NONE, Key::Enter);
    session.type_on(" < 1");
    let rule = "speed > 1 && mood == 'angry' && !playing('swing') && time_left < 1";
    assert_eq!(session.save(), cold_guard().replace("speed > 0.2", rule));
}

#[test]
fn completions_fit_the_field() {
    let mut session = Session::guard(&cold_guard());
    session.click("input arm");
    session.type_into("Weight", "s");
    assert!(session.offers("speed") && !session.offers("state_time"));
    session.type_into("Weight", "1");
    session.type_into("Name", "s");
    assert!(!session.offers("speed"));
    session.type_into("Name", "sped");
    session.type_into("Weight", "sped");
    session.assert_below("Weight", MISSPELT);

    session.click("Event graph");
    session.type_into("Each step 1", "d");
    assert!(session.offers("doubled") && !session.offers("damp"));
    session.type_on("oubled = d");
    assert!(session.offers("damp"));
    session.type_into("Each step 1", "doubled = sped");
    session.assert_below("Each step 1", MISSPELT);
}

#[test]
fn a_mistake_that_an_edit_causes_elsewhere_is_listed_and_leads_to_its_field() {
    let mut session = Session::guard(GUARD);
    session.open_clip("Run");
    session.click("first frame");
    session.click("1 mistake");
    let message = "the additive clip `Run` is on an override layer";
    session.click_at(session.window.get_by_label_contains(message).rect().center(), 1);
    assert!(session.shows("sample Run"));
    session.assert_below("Clip", message);
    session.click("Undo");
    assert!(!session.shows("mistake"));
}

#[test]
fn a_time_outside_its_clip_shows_at_its_field() {
    let mut session = Session::guard(GUARD);
    session.open_clip("Swing");
    session.click("window damage");
    session.fill("To", "1.5");
    session.assert_below("To", "1.5 s is outside the clip `Swing` (write a time from 0 to 1.000)");
    session.fill("To", "0.05");
    assert!(session.shows("the window has no length"));
}
