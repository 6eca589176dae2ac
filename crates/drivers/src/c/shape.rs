//! What a harness makes of a type.

use super::spelling::Standard;
use crate::declarations::TypeId;

#[derive(Clone)]
pub struct Typed {
    pub ty: TypeId,
    pub shape: Shape,
}

#[derive(Clone)]
pub enum Shape {
    /// Any number, or any enumerator.
    Scalar,
    /// A number from 0 to this.
    Small(usize),
    /// All bytes are zeros.
    Zero,
    /// So many elements, in place.
    Array(Box<Typed>, usize),
    Record(Vec<Field>),
    Pointer {
        to: Box<Typed>,
        may_be_null: bool,
    },
    /// A pointer to exactly so many elements.
    Buffer(Box<Typed>, usize),
    /// A pointer to `least` to `most` elements. The fields that name one `leader` have the same number.
    Slice {
        element: Box<Typed>,
        least: usize,
        most: usize,
        leader: String,
    },
    /// A pointer to characters and their terminator.
    Text {
        most: usize,
        is_ascii: bool,
    },
    /// A pointer to so many zeros.
    Output(usize),
    /// The number of elements of the named neighbour, a number that is no greater, and a pointer to its end.
    Length(String),
    Within(String),
    End(String, usize),
    /// A number that, times the second neighbour, is the number of elements of the first.
    Factor(String, String),
    /// A pointer to the record so many levels above its own.
    Owner(usize),
    Null,
    /// A pointer that can be passed on. A path that reads through it ends as unsupported.
    Unknown,
    /// A pointer to `malloc`.
    Allocator,
    /// A pointer to a function of this type, which returns any value.
    Callback(TypeId, Option<Box<Typed>>),
    /// A container of the C++ library, with so many elements at most.
    Standard(Standard, Box<Typed>, usize),
    /// An object from the [`Lifecycle`] with this number, after so many calls at most.
    Object(usize, usize),
    /// The object that a step is about.
    Receiver,
}

/// A member or a parameter.
#[derive(Clone)]
pub struct Field {
    pub name: String,
    /// In bits, within its record.
    pub offset: usize,
    pub bits: Option<usize>,
    pub value: Typed,
}

/// A call of the function with this number. That of a method has `this` as its first argument.
#[derive(Clone)]
pub struct Step {
    pub function: usize,
    pub arguments: Vec<Field>,
}

/// How a constructor hands its object over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Construction {
    ReturnsPointer,
    ReturnsValue,
    /// It gets a pointer to the object's zeroed memory.
    Initializes,
    /// It gets a pointer to a pointer.
    Stores,
}

/// How a library makes and changes the objects of one type.
#[derive(Clone)]
pub struct Lifecycle {
    /// A sequence of calls that share no object has none.
    pub ty: Option<TypeId>,
    /// A class that declares no constructor has no step for it.
    pub constructors: Vec<(Construction, Option<Step>)>,
    /// Each with whether its result takes the object's place.
    pub methods: Vec<(Step, bool)>,
    pub destructors: Vec<Step>,
}

impl Typed {
    /// How many values a harness makes for it at most.
    pub fn weight(&self) -> usize {
        let inner = match &self.shape {
            Shape::Array(it, count) | Shape::Buffer(it, count) | Shape::Standard(_, it, count) => it.repeated(*count),
            Shape::Slice { element, most, .. } => element.repeated(*most),
            Shape::Pointer { to, .. } => to.weight(),
            Shape::Record(fields) => fields.iter().map(|it| it.value.weight()).fold(0, usize::saturating_add),
            _ => 0,
        };
        inner.saturating_add(1)
    }

    fn repeated(&self, count: usize) -> usize {
        if matches!(self.shape, Shape::Scalar) { 1 } else { self.weight().saturating_mul(count) }
    }
}
