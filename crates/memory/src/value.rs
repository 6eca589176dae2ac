//! What a register holds. A value does not know its width: the instruction that uses it does.

use crate::address::Window;
use anabranch_expr::{Expr, Model, Width};
use anabranch_pack::Pack;
use triomphe::Arc;

#[derive(Clone, Debug, PartialEq, Pack)]
pub enum Value {
    /// A known value of at most 64 bits, extended with zeros.
    Concrete(u64),
    /// A value that depends on inputs, or a constant of more than 64 bits.
    Symbolic(Expr),
    /// A pointer whose address alone does not tell which object it belongs to.
    Derived(Arc<Derived>),
}

const _: () = assert!(size_of::<Value>() == 16);

#[derive(Debug, PartialEq, Pack)]
pub struct Derived {
    /// The window of the pointer that the arithmetic started from.
    window: Expr,
    address: Expr,
}

/// A 64-bit constant.
pub fn word(value: u64) -> Expr {
    Expr::constant(Width::W64, value.into())
}

impl From<Expr> for Value {
    #[inline]
    fn from(expr: Expr) -> Self {
        match expr.as_constant() {
            Some(value) if expr.width().bits() <= 64 => Self::Concrete(value as u64),
            _ => Self::Symbolic(expr),
        }
    }
}

impl From<u64> for Value {
    #[inline]
    fn from(value: u64) -> Self {
        Self::Concrete(value)
    }
}

impl Value {
    pub const ZERO: Self = Self::Concrete(0);

    pub fn constant(width: Width, value: u128) -> Self {
        match width.bits() {
            ..=64 => Self::Concrete((value & width.mask()) as u64),
            _ => Self::Symbolic(Expr::constant(width, value & width.mask())),
        }
    }

    pub fn derived(window: Expr, address: Expr) -> Self {
        let (low, high) = address.range();
        if Window::holds_both(low as u64, high as u64) && window.as_constant() == Some(Window::of(low as u64).0.into())
        {
            return address.into();
        }
        Self::Derived(Arc::new(Derived { window, address }))
    }

    #[inline(always)]
    pub fn as_concrete(&self) -> Option<u64> {
        match self {
            Self::Concrete(value) => Some(*value),
            _ => None,
        }
    }

    /// The bits, if no input can change them.
    pub fn as_constant(&self) -> Option<u128> {
        match self {
            Self::Concrete(value) => Some((*value).into()),
            Self::Symbolic(expr) => expr.as_constant(),
            Self::Derived(pointer) => pointer.address.as_constant(),
        }
    }

    pub fn expr(&self, width: Width) -> Expr {
        match self {
            Self::Concrete(value) => Expr::constant(width, (*value).into()),
            Self::Symbolic(expr) => expr.clone(),
            Self::Derived(pointer) => pointer.address.clone(),
        }
    }

    pub fn eval(&self, model: &Model) -> u128 {
        match self {
            Self::Concrete(value) => (*value).into(),
            Self::Symbolic(expr) => expr.eval(model),
            Self::Derived(pointer) => pointer.address.eval(model),
        }
    }

    /// The condition that two values have the same width and the same bits.
    pub fn equals(&self, other: &Value) -> Expr {
        let Some(expr) = self.symbolic().or(other.symbolic()) else { return Expr::bool(self == other) };
        let width = expr.width();
        if self.fits(width) && other.fits(width) {
            self.expr(width).equals(&other.expr(width))
        } else {
            Expr::bool(false)
        }
    }

    pub fn fits(&self, width: Width) -> bool {
        match self {
            Self::Concrete(bits) => u128::from(*bits) <= width.mask(),
            _ => self.symbolic().is_some_and(|expr| expr.width() == width),
        }
    }

    /// Whether any input can change it. Uninitialised bytes are no input.
    pub fn depends_on_input(&self) -> bool {
        self.symbolic().is_some_and(crate::uninit::has_input)
    }

    /// Whether any of its bits may come from uninitialised bytes.
    pub fn mentions_uninit(&self) -> bool {
        self.symbolic().is_some_and(crate::uninit::is_in)
    }

    /// The bits, unless they are concrete.
    pub fn symbolic(&self) -> Option<&Expr> {
        match self {
            Self::Concrete(_) => None,
            Self::Symbolic(expr) => Some(expr),
            Self::Derived(pointer) => Some(&pointer.address),
        }
    }

    /// The same value with `rewrite` applied to its expressions.
    pub fn map(&self, rewrite: impl Fn(&Expr) -> Expr) -> Self {
        match self {
            Self::Concrete(value) => Self::Concrete(*value),
            Self::Symbolic(expr) => rewrite(expr).into(),
            Self::Derived(pointer) => Self::derived(rewrite(&pointer.window), rewrite(&pointer.address)),
        }
    }

    /// Truncated, or extended with zeros.
    pub fn resize(&self, from: Width, to: Width) -> Self {
        match self {
            _ if from == to => self.clone(),
            Self::Concrete(value) => Self::constant(to, (*value).into()),
            _ if to.bits() < from.bits() => self.expr(from).extract(0, to).into(),
            _ => self.expr(from).zero_extend(to).into(),
        }
    }

    /// The window of the object that this pointer belongs to.
    pub fn window(&self) -> Expr {
        match self {
            Self::Concrete(address) => Window::of(*address).expr(),
            Self::Symbolic(address) => Window::of_expr(address),
            Self::Derived(pointer) => pointer.window.clone(),
        }
    }

    /// The sum of a pointer and an offset, if the address alone tells its object: it stays in the window, or it
    /// starts from an address that belongs to no object.
    #[inline(always)]
    pub fn concrete_offset(address: u64, offset: u64) -> Option<u64> {
        #[cold]
        fn belongs_to_none(address: u64) -> bool {
            matches!(Window::of(address), Window::NULL | Window::WILD)
        }
        let sum = address.wrapping_add(offset);
        (Window::holds_both(address, sum) || belongs_to_none(address)).then_some(sum)
    }

    /// Pointer arithmetic, which keeps the object that it started from.
    pub fn offset(&self, offset: &Value) -> Self {
        if let Self::Concrete(offset) = *offset {
            if offset == 0 {
                return self.clone();
            }
            if let Some(sum) = self.as_concrete().and_then(|address| Self::concrete_offset(address, offset)) {
                return Self::Concrete(sum);
            }
        }
        Self::derived(self.window(), self.expr(Width::W64).add(&offset.expr(Width::W64)))
    }

    pub fn select(condition: &Expr, a: &Value, b: &Value, width: Width) -> Self {
        match condition.as_constant() {
            Some(0) => return b.clone(),
            Some(_) => return a.clone(),
            None => {}
        }
        let bits = Expr::ite(condition, &a.expr(width), &b.expr(width));
        if matches!(a, Self::Derived(_)) || matches!(b, Self::Derived(_)) {
            return Self::derived(Expr::ite(condition, &a.window(), &b.window()), bits);
        }
        bits.into()
    }
}
