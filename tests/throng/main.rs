//! The integration tests, in one binary so that they link once.
#[cfg(feature = "bestiary")]
mod bestiary;
mod evaluators;
mod import;
mod support;
