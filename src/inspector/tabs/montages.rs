//! A character's requests, and a button for each montage that it can play.

use crate::EventKind;
use crate::trace::TracedRequest;
use egui::Ui;

use crate::inspector::live::Live;
use crate::inspector::orders::{Order, Orders};
use crate::inspector::theme;

/// Seconds for which a refusal is shown.
const REFUSAL_SHOWN: f64 = 3.0;

pub fn show(ui: &mut Ui, live: &Live, orders: &mut Orders) {
    // A fixed height keeps the buttons below from moving under the pointer.
    egui::ScrollArea::vertical().max_height(64.0).auto_shrink(false).show(ui, |ui| {
        for request in &live.trace.requests {
            ui.horizontal(|ui| playing(ui, live, request, orders));
        }
        let mut recent = live
            .history
            .events()
            .take_while(|event| live.history.now() - event.time < REFUSAL_SHOWN);
        if let Some(refusal) = recent.find(|event| event.kind == EventKind::RequestRefused) {
            ui.colored_label(
                theme::RED,
                format!("{} was refused: {}", refusal.name, refusal.detail),
            );
        } else if live.trace.requests.is_empty() {
            ui.weak("No montage is playing.");
        }
    });
    ui.separator();
    let montages = &live.info.montages;
    for slot in montages.iter().map(|montage| &montage.slot).collect::<indexmap::IndexSet<_>>() {
        ui.horizontal_wrapped(|ui| {
            ui.weak(slot);
            for name in
                montages.iter().filter(|montage| montage.slot == *slot).map(|montage| &montage.name)
            {
                let is_playing = live.trace.requests.iter().any(|request| request.montage == name);
                let button = egui::Button::new(name)
                    .selected(is_playing)
                    .wrap_mode(egui::TextWrapMode::Extend);
                if ui.add(button).accessible_name(format!("Play {name}")).clicked() {
                    orders.once.push(Order::Play(name.clone()));
                }
            }
        });
    }
}

fn playing(ui: &mut Ui, live: &Live, request: &TracedRequest, orders: &mut Orders) {
    if ui.small_button("Stop").accessible_name(format!("Stop {}", request.montage)).clicked() {
        orders.once.push(Order::Stop(request.montage.into()));
    }
    theme::weight_bar(ui, request.weight, request.layer.is_some());
    ui.strong(request.montage);
    let notes = [
        Some(format!("in {}, priority {}", request.slot, request.priority)),
        request.mask.map(|mask| format!("mask {mask}")),
        (!request.cause.is_empty()).then(|| format!("for {}", request.cause)),
        request.waiting.then(|| "waiting".into()),
        (live.trace.displacement_owner == Some(request.id)).then(|| "owns root motion".into()),
    ];
    ui.add(egui::Label::new(notes.into_iter().flatten().collect::<Vec<_>>().join(", ")).truncate());
}
