//! The page of a blend space: its samples and triangles, and where among them the character is.

mod preview_point;

use egui::emath::RectTransform;
use egui::{Align2, Color32, CursorIcon, Id, Pos2, Rect, Stroke, Ui, Vec2, pos2, vec2};

use super::canvas::Canvas;
use super::edit_context::{EditContext, Item};
use super::rounding::{round_step, snap, ticks};
use crate::blueprint::{Auto, BlendSpace, Node, Number, Position, Sample};
use crate::inspector::live::Live;
use crate::inspector::theme;
use preview_point::{Activity, PreviewPoint};

pub fn show(
    ui: &mut Ui,
    id: Id,
    edit_context: &mut EditContext,
    node: &str,
    mut space: BlendSpace,
) {
    let mut preview: Option<PreviewPoint> = ui.data(|data| data.get_temp(id)).flatten();
    let (live, mut previews) = (edit_context.live, preview.is_some());
    ui.horizontal(|ui| tools(ui, &mut space, &mut previews));
    let problem = edit_context.preview.problem.clone().filter(|_| previews);
    let player = edit_context.preview.player().filter(|_| previews);
    let activity = Activity::of(player.unwrap_or((live.character, live.library)), node);
    let canvas = Canvas::fixed(ui, id);
    let places: Vec<Pos2> = (0..space.samples.len())
        .map(|index| place_of(edit_context.live, node, &space, index))
        .collect();
    // The axes hold still while a sample is dragged along them.
    let held = ui.data(|data| data.get_temp(id)).filter(|_| ui.dragged_id().is_some());
    let range = held.unwrap_or_else(|| range_of(&space, &places));
    ui.data_mut(|data| data.insert_temp(id, range));
    let area = canvas.background.rect;
    let plot = Rect::from_min_max(
        pos2(area.min.x + 52.0, area.max.y - 38.0),
        pos2(area.max.x - 16.0, area.min.y + 22.0),
    );
    let mut page = Page {
        canvas,
        edit_context,
        node,
        space,
        places,
        activity,
        to_screen: RectTransform::from_to(range, plot),
    };
    page.axes();
    page.triangles();
    page.weights();
    let (point, dragged) = page.point(preview.as_ref().map(|own| own.at));
    page.samples();
    page.background();
    if let Some(problem) = problem {
        page.label(area.right_top() + vec2(-6.0, 3.0), Align2::RIGHT_TOP, &problem, theme::RED);
    }
    preview = (previews || dragged.is_some())
        .then(|| preview.unwrap_or_else(|| PreviewPoint::new(point, live)));
    if let Some(preview) = &mut preview {
        preview.at = dragged.unwrap_or(preview.at);
        preview.play(page.edit_context, node, &page.space, &page.places);
    }
    ui.data_mut(|data| data.insert_temp(id, preview));
    let edited = Node::BlendSpace(page.space);
    edit_context.blueprint.nodes.insert(node.into(), edited);
}

fn tools(ui: &mut Ui, space: &mut BlendSpace, previews: &mut bool) {
    ui.toggle_value(previews, "Preview")
        .on_hover_text("Shows the mix at the cross on the character");
    let help = "On saving, each goes to the speed and direction that its clip's feet show";
    if ui.button("Place automatically").on_hover_text(help).clicked() {
        space.samples.iter_mut().for_each(|sample| sample.at = Position::Auto(Auto::Auto));
    }
    let help = "Drag the cross or a sample. Double-click to add a sample, or to open one's clip.";
    ui.add(egui::Label::new(egui::RichText::new(help).weak()).truncate());
}

fn written(position: &Position) -> Option<Pos2> {
    match position {
        Position::Along(x) => Some(pos2(*x, 0.0)),
        Position::Axes(axes) => Some(pos2(*axes.first()?, axes.get(1).copied().unwrap_or(0.0))),
        _ => None,
    }
    .filter(|at| at.is_finite())
}

pub fn position(at: Pos2, axes: usize) -> Position {
    if axes == 1 { Position::Along(at.x) } else { Position::Axes(vec![at.x, at.y]) }
}

fn running_samples<'a>(live: &Live<'a>, node: &str) -> &'a [Sample] {
    if let Some(Node::BlendSpace(space)) = live.info.blueprint.nodes.get(node) {
        &space.samples
    } else {
        &[]
    }
}

/// Where a sample is written, or else where it was measured to be.
pub fn place_of(live: &Live, node: &str, space: &BlendSpace, index: usize) -> Pos2 {
    let (sample, running) = (&space.samples[index], running_samples(live, node));
    let measured =
        || running.get(index).into_iter().chain(running).find(|other| other.clip == sample.clip);
    written(&sample.at).or_else(|| written(&measured()?.at)).unwrap_or_default()
}

fn range_of(space: &BlendSpace, places: &[Pos2]) -> Rect {
    let mut range = if places.is_empty() { Rect::ZERO } else { Rect::from_points(places) };
    for (index, axis) in space.axes.iter().enumerate().take(2) {
        if let Some([least, most]) = axis.wrap.filter(|ends| ends.iter().all(|end| end.is_finite()))
        {
            (range.min[index], range.max[index]) =
                (range.min[index].min(least), range.max[index].max(most));
        }
    }
    let margin = |span: f32, share: f32| if span > 1e-6 { span * share } else { 1.0 };
    range.expand2(vec2(margin(range.width(), 0.08), margin(range.height(), 0.12)))
}

/// The length of the words that every sample's name starts with, which a crowded plot can spare.
fn shared_words(samples: &[Sample]) -> usize {
    let first = samples.first().map_or("", |sample| &sample.clip);
    let mut ends = first.rmatch_indices('_').map(|(at, _)| at + 1);
    ends.find(|&end| samples.iter().all(|sample| sample.clip.starts_with(&first[..end])))
        .unwrap_or(0)
}

struct Page<'a, 'd> {
    canvas: Canvas,
    edit_context: &'a mut EditContext<'d>,
    node: &'a str,
    space: BlendSpace,
    places: Vec<Pos2>,
    activity: Activity,
    to_screen: RectTransform,
}

impl Page<'_, '_> {
    fn label(&self, at: Pos2, align: Align2, text: &str, colour: Color32) -> Rect {
        self.canvas.text(align.anchor_size(at, vec2(400.0, 16.0)), align, text, colour)
    }

    fn axes(&self) {
        let (range, area) = (*self.to_screen.from(), self.canvas.background.rect);
        let point = self.activity.point;
        for (index, axis) in self.space.axes.iter().enumerate().take(2) {
            for tick in ticks(range.min[index], range.max[index]) {
                let mut ends = [range.min, range.max];
                ends.iter_mut().for_each(|end| end[index] = tick);
                let ends = ends.map(|end| self.to_screen * end);
                self.canvas.line(&ends, (1.0, theme::CARD.gamma_multiply(0.6)));
                let (gap, align) =
                    [(vec2(0.0, 2.0), Align2::CENTER_TOP), (vec2(-5.0, 0.0), Align2::RIGHT_CENTER)]
                        [index];
                self.label(ends[0] + gap, align, &tick.to_string(), theme::FAINT);
            }
            let input =
                if let Number::Expression(input) = &axis.input { input } else { "constant" };
            let value = point.map_or(String::new(), |point| format!(" = {:.2}", point[index]));
            let corners = [
                (area.center_bottom(), Align2::CENTER_BOTTOM),
                (area.min + vec2(6.0, 3.0), Align2::LEFT_TOP),
            ];
            self.label(corners[index].0, corners[index].1, &format!("{input}{value}"), theme::TEXT);
        }
    }

    /// Whether two places are one, here or round an axis that wraps.
    fn is_same(&self, a: Pos2, b: Pos2) -> bool {
        self.space.axes.iter().enumerate().take(2).all(|(index, axis)| {
            let (gap, period) =
                ((a[index] - b[index]).abs(), axis.wrap.map_or(0.0, |[least, most]| most - least));
            gap.min((gap - period).abs()) <= self.to_screen.from().size()[index] * 1e-4
        })
    }

    /// Where a sample of the running blend space has been dragged to since it was saved.
    fn moved(&self, at: glam::Vec2) -> Pos2 {
        let (at, running) = (pos2(at.x, at.y), &self.activity.samples);
        let pairs = running.iter().zip(&self.places).filter(|_| running.len() == self.places.len());
        let mut pairs = pairs.filter_map(|(sample, now)| Some((written(&sample.at)?, *now)));
        pairs.find(|pair| self.is_same(pair.0, at)).map_or(at, |(was, now)| at + (now - was))
    }

    fn triangles(&self) {
        let Activity { triangles, shares, .. } = &self.activity;
        for corners in triangles {
            let is_corner = |(own, _): &(glam::Vec2, f32)| {
                corners.iter().any(|at| self.is_same(pos2(at.x, at.y), pos2(own.x, own.y)))
            };
            let is_mixed = !shares.is_empty() && shares.iter().all(is_corner);
            let [a, b, c] = corners.map(|corner| self.to_screen * self.moved(corner));
            let painter = self
                .canvas
                .ui
                .painter_at(Rect::from_two_pos(self.to_screen.to().min, self.to_screen.to().max));
            let fill = if is_mixed { theme::LIT.gamma_multiply(0.1) } else { Color32::TRANSPARENT };
            painter.add(egui::Shape::convex_polygon(vec![a, b, c], fill, Stroke::NONE));
            for side in [[a, b], [b, c], [c, a]] {
                painter.line_segment(side, (1.0, theme::HEADER));
            }
        }
        if self.space.axes.len() == 1 {
            let extent = Rect::from_points(&self.places);
            self.canvas.line(
                &[self.to_screen * extent.min, self.to_screen * extent.max],
                (2.0, theme::HEADER),
            );
        }
    }

    /// The weight of a sample as it was saved.
    fn share(&self, index: usize) -> f32 {
        let shares = self.activity.shares.iter();
        let own = shares.filter(|(at, _)| self.is_same(self.moved(*at), self.places[index]));
        own.map(|own| own.1).fold(0.0, f32::max)
    }

    fn weights(&self) {
        for (index, &place) in self.places.iter().enumerate() {
            let (share, colour) = (self.share(index), theme::LIT.gamma_multiply(0.3));
            if share > 0.0 {
                self.canvas.circle(
                    self.to_screen * place,
                    6.0 + 12.0 * share,
                    colour,
                    Stroke::NONE,
                );
            }
        }
    }

    /// Draws the cross, at the `previewed` point or else where the character is. Gives its place, and
    /// where the user drags it to. A drag of the background moves it too.
    fn point(&self, previewed: Option<Pos2>) -> (Pos2, Option<Pos2>) {
        let (mut point, colour) = match (previewed, self.activity.point) {
            (Some(point), _) => (point, theme::SELECTED),
            (None, Some(point)) => (point, theme::GREEN),
            (None, None) => (self.to_screen.from().center(), theme::LINE),
        };
        for (index, axis) in self.space.axes.iter().enumerate().take(2) {
            if let Some([least, most]) = axis
                .wrap
                .filter(|ends| ends[0] < ends[1] && !(ends[0]..=ends[1]).contains(&point[index]))
            {
                point[index] = least + (point[index] - least).rem_euclid(most - least);
            }
        }
        let at = self.to_screen.transform_pos_clamped(point);
        for arm in [Vec2::X, Vec2::Y] {
            self.canvas.line(&[at - arm * 13.0, at + arm * 13.0], (2.0, colour));
        }
        let grip = self.canvas.widget(
            Rect::from_center_size(at, Vec2::splat(30.0)),
            "point",
            "preview point",
        );
        let is_dragged =
            grip.on_hover_cursor(CursorIcon::Move).dragged() || self.canvas.background.dragged();
        let on_axes = |at: Pos2| if self.space.axes.len() == 1 { pos2(at.x, 0.0) } else { at };
        (point, self.pointer().filter(|_| is_dragged).map(on_axes))
    }

    fn samples(&mut self) {
        let (mut names, shared) = (Vec::new(), shared_words(&self.space.samples));
        for (index, &place) in self.places.iter().enumerate() {
            let (at, item, share) =
                (self.to_screen * place, Item::Sample(self.node.into(), index), self.share(index));
            let clip = self.space.samples[index].clip.clone();
            let response = self.canvas.widget(
                Rect::from_center_size(at, Vec2::splat(18.0)),
                index,
                &format!("sample {clip}"),
            );
            let is_chosen = self.edit_context.is_selected(&item) || response.hovered();
            let colour = if is_chosen {
                theme::SELECTED
            } else if share > 0.0 {
                theme::LIT
            } else {
                theme::FAINT
            };
            self.canvas.circle(at, 4.5, colour, Stroke::NONE);
            if let Some(to) = self.pointer().filter(|_| response.dragged()) {
                self.space.samples[index].at = position(to, self.space.axes.len());
            }
            if response.double_clicked() {
                self.edit_context.place.open(super::edit_context::Page::Clips(Some(clip.clone())));
            } else if response.clicked() || response.drag_started() {
                self.edit_context.select(item);
            }
            response.on_hover_cursor(CursorIcon::Grab);
            let name = if is_chosen { &clip } else { &clip[shared..] };
            let name =
                if share > 0.0 { format!("{name} {:.0}%", share * 100.0) } else { name.into() };
            names.push((share + f32::from(is_chosen) * 2.0, at, name, colour));
        }
        self.name_samples(names);
    }

    /// Writes as many names as there is room for, the most important first.
    fn name_samples(&self, mut names: Vec<(f32, Pos2, String, Color32)>) {
        names.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (area, mut taken) = (self.canvas.background.rect, Vec::<Rect>::new());
        for (_, at, name, colour) in names {
            let size = self
                .canvas
                .ui
                .painter()
                .layout_no_wrap(name.clone(), egui::FontId::proportional(12.5), colour)
                .size();
            let x = at.x.min(area.max.x - size.x / 2.0).max(area.min.x + size.x / 2.0);
            let mut spots = [-15.0, 15.0]
                .into_iter()
                .map(|dy| Rect::from_center_size(pos2(x, at.y + dy), size));
            if let Some(spot) = spots.find(|spot| {
                taken.iter().all(|other| !other.expand2(vec2(4.0, 0.0)).intersects(*spot))
            }) {
                taken.push(self.label(spot.center(), Align2::CENTER_CENTER, &name, colour));
            }
        }
    }

    /// Where the pointer is on the axes, in round numbers.
    fn pointer(&self) -> Option<Pos2> {
        let (at, range) = (
            self.to_screen.inverse() * self.canvas.background.rect.clamp(self.canvas.pointer()?),
            self.to_screen.from(),
        );
        Some(pos2(
            snap(at.x, round_step(range.width(), 120.0)),
            snap(at.y, round_step(range.height(), 120.0)),
        ))
    }

    fn background(&mut self) {
        if let Some(at) = self.pointer().filter(|_| self.canvas.background.double_clicked()) {
            let clip = self.space.samples.last().map_or("", |sample| &sample.clip);
            let mut sample = Sample::new(clip, &[]);
            sample.at = position(at, self.space.axes.len());
            self.edit_context.select(Item::Sample(self.node.into(), self.space.samples.len()));
            self.space.samples.push(sample);
        } else if self.canvas.background.clicked() {
            self.edit_context.place.selected = None;
        }
    }
}
