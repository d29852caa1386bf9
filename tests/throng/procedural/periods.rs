//! Steps, faces and inertialization of a character that sleeps between turns.

use throng::cpu::Evaluator;
use throng::program::{Frame, Outputs};
use throng::{Detail, Spawn};

use super::{Actor, DT, EVERYTHING};

#[test]
fn every_vertex_and_velocity_is_as_at_period_1() {
    let mut twins = [1, 20].map(|period| {
        let mut actor = Actor::new(EVERYTHING);
        actor
            .respawn(Spawn::default().seed(3).update_period(period))
            .set("stride", 1.3)
            .set("yaw", 20.0);
        (actor, Frame::new(), Evaluator::reference())
    });
    let mut stepped = 0;
    for update in 0..900 {
        let [awake, asleep] = twins.each_mut().map(|(actor, frame, evaluator)| {
            let (library, kind) = (actor.crowd.library(), actor.kind);
            let (wave, heel) =
                (library.montage(kind, "wave").unwrap(), library.socket(kind, "heel").unwrap());
            let smile = library.expression(kind, "smile").unwrap();
            match update % 300 {
                150 => _ = actor.set("pose", (update / 300 + 1) % 3),
                200 => _ = actor.character_mut().play(wave).unwrap(),
                290 => _ = actor.character_mut().express(smile, 0.51).unwrap(),
                _ => {}
            }
            actor.crowd.update(DT, &mut actor.step).unwrap();
            actor.crowd.write_frame(&Detail::default(), frame).unwrap();
            let poses = evaluator.evaluate(frame, Outputs::default().with_vertices()).unwrap();
            (poses.get(0).unwrap().vertices(), actor.character().velocity(heel).unwrap().linear)
        });
        let gaps = awake.0.iter().zip(asleep.0).map(|(a, b)| a.position.distance(b.position));
        let gap = gaps.fold(0.0, f32::max);
        assert!(gap < 3e-3, "a vertex is {gap} off in update {update}");
        assert!(
            awake.1.distance(asleep.1) < 0.02,
            "{} and {} in update {update}",
            awake.1,
            asleep.1
        );
        stepped += twins[1].0.step.stepped();
    }
    assert!(stepped < 150, "{stepped}");
}
