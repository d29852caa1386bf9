//! The integration tests, in one binary so that they link once.
#[cfg(feature = "bestiary")]
mod bestiary;
mod corpus;
mod evaluators;
mod import;
mod support;
