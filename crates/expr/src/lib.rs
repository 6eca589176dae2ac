//! Internal to Anabranch: shared bit-vector and float expressions, which simplify as they are built.
//!
//! Widths run from 1 to 128. A Boolean has width 1, and a float is its bit pattern.

mod byte_set;
pub mod choices;
mod work;

mod eval;
mod facts;
mod fingerprint;
mod float;
mod inputs;
mod integer;
mod memo;
mod model;
mod node;
mod packing;
mod rules;
mod tabulate;

mod walk;
mod width;

pub use byte_set::ByteSet;
pub use work::work;

pub use eval::{Evaluator, KnownValues};
pub use facts::Facts;
pub use fingerprint::Fingerprint;
pub use float::{Conversion, Direction, FloatOp, Format, Inexact};
pub use integer::{BinaryOp, Predicate, UnaryOp, sign_extend, sign_extend64};
pub use model::Model;
pub use node::{Expr, Op};

pub use walk::post_order;
pub use width::Width;
