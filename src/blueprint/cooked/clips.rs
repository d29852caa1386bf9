//! Clips and what was measured of them, to records and back.

use super::values::{Array, List};
use super::{decode, encode, records};
use crate::asset::cooked::{Check, MeasuredLegs, MeasuredWinding, are_usable, require};
use crate::asset::{
    Additive, Asset, Clip, ClipOptions, Interpolation, JointId, Reference, Rig, Space, StoredClip,
    StrideCurve, Track, Values,
};

/// In the order of their codes.
const INTERPOLATIONS: [Interpolation; 3] =
    [Interpolation::Step, Interpolation::Linear, Interpolation::Cubic];

pub(super) fn write(clip: &Clip, rig: &Rig) -> records::Clip {
    let stored = StoredClip::of(clip, rig);
    let ClipOptions { additive, root_motion, vertical, recenter } = stored.options;
    let additive = additive.map(|Additive { reference, space }| records::Additive {
        is_in_mesh_space: space == Space::Mesh,
        is_from_rest: reference == Reference::Rest,
        from_pose: match reference {
            Reference::Pose { animation, time } => Some((animation, time)),
            Reference::FirstFrame | Reference::Rest => None,
        },
    });
    let weights = stored.morph_tracks.into_iter().filter_map(|(weight, track)| {
        let Values::Morph(_, values) = track.values else { return None };
        let interpolation = encode(&INTERPOLATIONS, track.interpolation);
        Some(records::WeightTrack {
            weight,
            interpolation,
            times: Array(track.times),
            values: Array(values),
        })
    });
    records::Clip {
        animation: stored.animation,
        additive,
        root_joint: root_motion.map(|joint| joint.0.into()),
        vertical,
        recenter,
        intervals: stored.intervals,
        far_keys: stored.far_keys,
        shears: stored.shears,
        max_error: stored.max_error,
        channels: Array(stored.channels),
        keys: Array(stored.keys),
        times: Array(stored.times),
        values: Array(stored.values),
        root_keys: Array(stored.root_keys),
        root_heights: Array(stored.root_heights),
        weights: weights.collect(),
    }
}

pub(super) fn read(own: records::Clip) -> Check<StoredClip> {
    let additive = own.additive.map(|own| {
        let reference = match own.from_pose {
            Some((animation, time)) => Reference::Pose { animation, time },
            None if own.is_from_rest => Reference::Rest,
            None => Reference::FirstFrame,
        };
        Additive::new(reference, if own.is_in_mesh_space { Space::Mesh } else { Space::Local })
    });
    let root_motion = own.root_joint.map(|joint| joint.try_into().map(JointId)).transpose();
    let root_motion = root_motion.map_err(|_| "its root joint does not exist")?;
    let track = |own: records::WeightTrack| {
        let (interpolation, values) =
            (decode(&INTERPOLATIONS, own.interpolation)?, Values::Morph(0, own.values.0));
        Ok((own.weight, Track::new(0, interpolation, own.times.0, values)))
    };
    Ok(StoredClip {
        animation: own.animation,
        options: ClipOptions {
            additive,
            root_motion,
            vertical: own.vertical,
            recenter: own.recenter,
        },
        intervals: own.intervals,
        far_keys: own.far_keys,
        shears: own.shears,
        max_error: own.max_error,
        channels: own.channels.0,
        keys: own.keys.0,
        times: own.times.0,
        values: own.values.0,
        root_keys: own.root_keys.0,
        root_heights: own.root_heights.0,
        morph_tracks: own.weights.into_iter().map(track).collect::<Check<_>>()?,
    })
}

pub(super) fn write_legs(asset: &Asset) -> List<records::Legs> {
    let strides = |curves: &Vec<StrideCurve>| records::Strides {
        steps_a_frame: curves.first().map_or(0.0, |curve| curve.steps_a_frame),
        keys: curves.iter().flat_map(|curve| &curve.keys).map(|key| key.0).collect(),
    };
    let set = |own: MeasuredLegs| records::Legs {
        joints: own.joints.iter().map(|leg| leg.map(|joint| joint.0)).collect(),
        poles: Array(own.poles),
        strides: own.strides.iter().map(strides).collect(),
    };
    MeasuredLegs::of_all(asset).into_iter().map(set).collect()
}

/// Their joints need no check, since they serve only legs that have the same.
pub(super) fn read_legs(own: records::Legs, clips: usize) -> Check<MeasuredLegs> {
    let (legs, poles) = (own.joints.0.len(), own.poles.0);
    let are_unit = poles.iter().all(|pole| (pole.length_squared() - 1.0).abs() < 0.01);
    require(
        legs > 0 && poles.len() == legs && are_unit,
        "the ways that its knees bend are impossible",
    )?;
    require([0, clips].contains(&own.strides.len()), "it has strides of other clips")?;
    let curves = |records::Strides { steps_a_frame, keys: Array(keys) }| {
        let each = keys.len() / legs;
        let is_whole = each * legs == keys.len() && each != 1;
        require(
            is_whole && steps_a_frame >= 0.0 && are_usable(&[steps_a_frame]) && are_usable(&keys),
            "a stride is impossible",
        )?;
        let curve = |keys| StrideCurve { steps_a_frame, keys: bytemuck::cast_slice(keys).to_vec() };
        Ok(keys.chunks(each.max(1)).map(curve).collect())
    };
    Ok(MeasuredLegs {
        joints: own.joints.0.iter().map(|leg| leg.map(JointId)).collect(),
        poles,
        strides: own.strides.into_iter().map(curves).collect::<Check<_>>()?,
    })
}

pub(super) fn read_winding(
    own: records::Winding,
    rig: &Rig,
    clips: usize,
) -> Check<MeasuredWinding> {
    let (joints, poses) = (own.joints.0, own.poses.0);
    let order = joints.iter().map(|&joint| usize::from(joint)).chain([rig.len()]);
    require(
        joints.len() <= u8::BITS as usize && order.is_sorted_by(|a, b| a < b),
        "its joints are impossible",
    )?;
    let are_known = poses.iter().flatten().all(|&bits| u32::from(bits) >> joints.len() == 0);
    require(
        joints.is_empty() || (poses.len() == clips + 1 && are_known),
        "it is of other clips or joints",
    )?;
    Ok((joints.into_iter().map(JointId).collect(), poses))
}
