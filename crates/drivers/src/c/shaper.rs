//! Gives each parameter of a function its shape. An error is a phrase that says what is in the way.

use super::shape::{Field, Lifecycle, Shape, Step, Typed};
use super::spelling::Standard;
use super::words::{self, CONTEXT, END, OUTPUT, has};
use crate::declarations::{Declarations, Function, Role, Ty, TypeId};
use crate::flat::parameters::{self, ArgumentKind, BYTES, ELEMENTS};
use crate::flat::types::{MOST_BYTES, Parameter, Type};
use crate::{Calling, Notation, Param};

/// The bytes of an output whose length the function is not told.
const OUTPUT_BYTES: usize = 256;
/// The most values of one argument. One that would have more is made less deep.
const MOST_WEIGHT: usize = 2000;
/// Each type is shaped once for each way to reach it, and a richly linked one has too many.
const MOST_SHAPED: usize = 20_000;

pub struct Shaper<'a> {
    pub all: &'a Declarations,
    pub calling: &'a Calling,
    /// That of the harness. One in C++ stands in the input `unit`, and can call what that declares.
    pub notation: Notation,
    pub unit: usize,
    pub lifecycles: Vec<Lifecycle>,
    /// The records whose lifecycles are being put together, and those that have none.
    pub busy: Vec<TypeId>,
    pub plain_records: Vec<TypeId>,
    /// The records around the value that is being shaped, the outermost first.
    pub around: Vec<TypeId>,
    pub depth: usize,
    /// The least depth that an argument has had.
    pub least_depth: usize,
    shaped: usize,
}

impl<'a> Shaper<'a> {
    pub fn new(all: &'a Declarations, calling: &'a Calling, notation: Notation, unit: usize) -> Self {
        let (lifecycles, busy, plain_records, around) = Default::default();
        let depth = calling.depth();
        Self {
            all,
            calling,
            notation,
            unit,
            lifecycles,
            busy,
            plain_records,
            around,
            depth,
            least_depth: depth,
            shaped: 0,
        }
    }

    pub fn spell(&self, ty: TypeId) -> String {
        self.all.spell_value(self.notation, ty)
    }

    /// The number of elements of a run that has no `--param`.
    pub fn most_of(&self, element: TypeId) -> usize {
        if self.all.size(element) <= 1 { BYTES as usize } else { ELEMENTS }
    }

    /// The shape that a type has by itself, with no neighbour to say more.
    pub fn of(&mut self, ty: TypeId) -> Result<Typed, String> {
        self.shaped += 1;
        let shape = match self.all.plain(ty) {
            _ if self.shaped > MOST_SHAPED => return Err("leads to too many structures".into()),
            _ if self.all.size(ty) > MOST_BYTES => return Err(format!("has more than {MOST_BYTES} bytes")),
            Ty::Bool | Ty::Char | Ty::Int { .. } | Ty::Float { .. } | Ty::Enum { .. } => Shape::Scalar,
            Ty::Array(_, 0) => return Err("has an array of unknown length".into()),
            Ty::Array(element, count) => Shape::Array(self.of(*element)?.into(), *count),
            Ty::Pointer(to) => self.pointer(*to)?,
            Ty::Record(_) => match (self.all.standard(ty), self.object(ty)?) {
                (Some((kind, element)), _) => self.standard(ty, kind, element)?,
                (None, Some(object)) => object,
                (None, None) => self.record(ty)?,
            },
            Ty::Other(what) => return Err(format!("has {what}")),
            Ty::Reference { .. } => return Err("has a reference as a member".into()),
            _ => return Err("has no type that can be made".into()),
        };
        Ok(Typed { ty, shape })
    }

    pub fn pointer(&mut self, to: TypeId) -> Result<Shape, String> {
        if let Some(object) = self.object(to)? {
            return Ok(object);
        }
        Ok(match self.all.plain(to) {
            Ty::Char => Shape::Text { most: BYTES as usize, is_ascii: false },
            Ty::Function { .. } => self.callback(to)?,
            Ty::Void | Ty::Int { size: 1, .. } => Shape::Unknown,
            Ty::Record(record)
                if record.is_declared_only
                    || record.is_system && self.all.standard(to).is_none() && self.all.has_pointers(to) =>
            {
                Shape::Unknown
            }
            _ if self.is_too_deep(to) => Shape::Null,
            _ => Shape::Pointer { may_be_null: !self.around.is_empty() && self.is_linked(to), to: self.of(to)?.into() },
        })
    }

    /// The elements of a run. Where records are already as deep as they may go, it has none.
    pub fn elements(&mut self, ty: TypeId, most: usize) -> Result<(Box<Typed>, usize), String> {
        Ok(match self.all.plain(ty) {
            Ty::Void => (Typed { ty, shape: Shape::Scalar }.into(), most),
            _ if self.is_too_deep(self.all.pointee(ty).unwrap_or(ty)) => (Typed { ty, shape: Shape::Zero }.into(), 0),
            _ => {
                let mut element = self.of(ty)?;
                if let Shape::Pointer { may_be_null, .. } = &mut element.shape {
                    *may_be_null = false;
                }
                (element.into(), most)
            }
        })
    }

    fn is_too_deep(&self, ty: TypeId) -> bool {
        self.around.iter().filter(|&&it| self.all.is_same_record(it, ty)).count() >= self.depth.max(1)
    }

    /// Whether a record is part of a list or a tree.
    pub fn is_linked(&self, ty: TypeId) -> bool {
        self.around.iter().any(|&it| self.all.is_same_record(it, ty)) || self.points_to_itself(ty)
    }

    pub fn points_to_itself(&self, ty: TypeId) -> bool {
        let target = |member| match self.all.plain(member) {
            Ty::Array(element, _) => self.all.pointee(*element),
            _ => self.all.pointee(member),
        };
        let members = self.all.record(ty).into_iter().flat_map(|it| &it.members);
        members.filter_map(|it| target(it.ty)).any(|to| self.all.is_same_record(to, ty))
    }

    fn callback(&mut self, ty: TypeId) -> Result<Shape, String> {
        let Ty::Function { result, parameters } = self.all.plain(ty) else { return Ok(Shape::Null) };
        let is_memory = self.all.pointee(*result).is_some_and(|to| matches!(self.all.plain(to), Ty::Void));
        match (self.all.plain(*result), &parameters[..]) {
            (Ty::Void, _) => Ok(Shape::Callback(ty, None)),
            (_, &[size]) if is_memory && self.all.size(size) == 8 && self.all.is_integer(size) => Ok(Shape::Allocator),
            _ if is_memory => Err("has a callback that returns a `void *`".into()),
            _ => Ok(Shape::Callback(
                ty,
                Some(self.of(*result).map_err(|why| format!("has a callback whose result {why}"))?.into()),
            )),
        }
    }

    fn standard(&mut self, ty: TypeId, kind: Standard, element: TypeId) -> Result<Shape, String> {
        let most = match kind {
            _ if self.notation != Notation::Cxx => {
                return Err(format!("is a `{}`, which needs the C++ source", self.spell(ty)));
            }
            Standard::Function => {
                return Ok(Shape::Standard(kind, Typed { ty: element, shape: self.callback(element)? }.into(), 1));
            }
            Standard::Optional => 1,
            Standard::Array => self.all.size(ty) / self.all.size(element).max(1),
            _ if self.all.has_pointers(element) => ELEMENTS - 1,
            _ => self.most_of(element),
        };
        let (element, most) = self.elements(element, most)?;
        Ok(Shape::Standard(kind, element, most))
    }

    /// Shapes one argument, as deep as its weight allows.
    fn argument(&mut self, shape: impl Fn(&mut Self) -> Result<Typed, String>) -> Result<Typed, String> {
        let outer = (std::mem::take(&mut self.around), self.depth, self.shaped);
        let result = loop {
            self.shaped = 0;
            self.around.clear();
            match shape(self) {
                made if self.depth > 1
                    && made.as_ref().map_or(self.shaped > MOST_SHAPED, |it| it.weight() > MOST_WEIGHT) =>
                {
                    self.depth -= 1;
                }
                made => break made,
            }
        };
        self.least_depth = self.least_depth.min(self.depth);
        (self.around, self.depth, self.shaped) = outer;
        result
    }

    /// The parameters for the rules of flat calls, which then see only the size of what has pointers.
    fn flat_parameters(&self, function: &Function) -> Vec<Parameter> {
        let mut all = self.all.signature(function).parameters;
        for (parameter, declared) in all.iter_mut().zip(&function.parameters) {
            if let (Type::Pointer(pointee), Some(to)) = (&mut parameter.ty, self.all.pointee(declared.ty))
                && pointee.obstacle(false).is_some()
            {
                let size = self.all.size(to);
                **pointee = match self.all.pointee(to) {
                    Some(_) => Type::Int { size, signed: false },
                    None => Type::Record { name: String::new(), size, is_union: false, members: Vec::new() },
                };
            }
            parameter.name = parameter.name.take().map(|name| if name == "argc" { "count".into() } else { name });
        }
        all
    }

    /// The shape of a parameter that the rules of flat calls do not cover, or would get wrong.
    fn special(&mut self, function: &Function, flat: &[Parameter], at: usize) -> Result<Option<Shape>, String> {
        let (all, ty) = (self.all, function.parameters[at].ty);
        let Some(to) = all.pointee(ty) else {
            let is_plain = flat[at].ty.obstacle(false).is_none() && self.object(ty)?.is_none();
            return if is_plain { Ok(None) } else { self.of(all.referent(ty)).map(|it| Some(it.shape)) };
        };
        let pointee = |at: usize| all.pointee(function.parameters.get(at)?.ty);
        let is_run = |at: usize| pointee(at).is_some_and(|it| all.record(it).is_none() && all.pointee(it).is_none());
        // A run ends where the next parameter points, or has its length behind that.
        let is_end = |at: usize| {
            let before = pointee(at.wrapping_sub(1)).filter(|&it| all.size(it) > 0);
            before.is_some_and(|it| pointee(at).map(|own| all.plain_id(own)) == Some(all.plain_id(it)))
                && has(&name(function, at), END)
        };
        let is_length = |at: usize| {
            is_run(at.wrapping_sub(1))
                && !words::is_count(&name(function, at - 1))
                && pointee(at).is_some_and(|it| all.is_integer(it) && all.size(it) > 1)
                && words::is_count(&name(function, at))
        };
        let (own, before) = (name(function, at), at.checked_sub(1).map(|it| name(function, it)).unwrap_or_default());
        let has_callback = (0..flat.len()).filter_map(pointee).any(|it| matches!(all.plain(it), Ty::Function { .. }));
        Ok(Some(match all.plain(to) {
            Ty::Function { .. } => self.callback(to)?,
            _ if is_end(at) => Shape::End(before, all.size(to)),
            _ if is_length(at) => {
                Shape::Pointer { to: Typed { ty: to, shape: Shape::Length(before) }.into(), may_be_null: false }
            }
            _ if is_end(at + 1) || is_length(at + 1) => {
                let (element, most) = self.elements(to, self.most_of(to))?;
                Shape::Slice { element, least: 0, most, leader: own }
            }
            _ if parameters::length_of(flat, at).is_some() => return Ok(None),
            Ty::Void if has_callback || has(&own, CONTEXT) => Shape::Unknown,
            _ if all.is_byte(to) && !all.is_const(to) && has(&own, OUTPUT) => Shape::Output(OUTPUT_BYTES),
            Ty::Pointer(inner) if has(&own, OUTPUT) || self.busy.iter().any(|&it| all.is_same_record(it, *inner)) => {
                Shape::Pointer { to: Typed { ty: to, shape: Shape::Null }.into(), may_be_null: false }
            }
            Ty::Record(record) => match self.object(to)? {
                None if record.is_declared_only
                    || record.is_system && all.standard(to).is_none() && all.has_pointers(to) =>
                {
                    return Err(format!("points to a `{}`, which no function here makes", self.spell(to)));
                }
                None => return Ok(None),
                object => return Ok(object),
            },
            _ => return Ok(None),
        }))
    }

    /// With whether the rules of flat calls have decided on all arguments. `fixed` is a parameter whose shape is known.
    pub fn step(
        &mut self,
        index: usize,
        given: &[Param],
        fixed: Option<(usize, Shape)>,
    ) -> Result<(Step, bool), String> {
        let (all, function) = (self.all, &self.all.functions[index]);
        function.obstacle.clone().map_or(Ok(()), Err)?;
        let (mut flat, count) = (self.flat_parameters(function), function.parameters.len());
        if !given.is_empty() {
            parameters::complete(&flat, given)
                .or_else(|why| if given.len() == count { Ok(Vec::new()) } else { Err(why) })?;
        }
        let mut params = parameters::spread(&flat, given);
        let blame = |at: usize, why: String| {
            format!(
                "`{}` {why}; name a function that makes it with --constructor, give it a --param, or write a harness",
                name(function, at)
            )
        };
        let mut shapes = Vec::new();
        for (at, &param) in params.iter().enumerate() {
            let ty = function.parameters[at].ty;
            let special =
                |it: &mut Self| Ok(Typed { ty, shape: it.special(function, &flat, at)?.unwrap_or(Shape::Zero) });
            let shape = match &fixed {
                Some((place, shape)) if *place == at => shape.clone(),
                _ if param == Param::Auto || all.standard(all.referent(ty)).is_some() => {
                    self.argument(special).map_err(|why| blame(at, why))?.shape
                }
                _ => Shape::Zero,
            };
            shapes.push(Some(with_bound(all, shape, param)).filter(|shape| !matches!(shape, Shape::Zero)));
        }
        for at in (0..count).filter(|&at| shapes[at].is_some()) {
            (flat[at].ty, params[at]) = (Type::Bool { size: 1 }, Param::Auto);
        }
        let is_flat = shapes.iter().all(Option::is_none);
        let decided = parameters::arguments(&flat, if is_flat || given.is_empty() { given } else { &params })?;
        let mut arguments = Vec::new();
        if let Role::Method { class, .. } = function.role {
            let shape = match fixed {
                Some((_, shape)) => shape,
                None => {
                    self.argument(|it| it.of(class)).map_err(|why| format!("its object {why}; write a harness"))?.shape
                }
            };
            arguments.push(Field { name: "this".into(), offset: 0, bits: None, value: Typed { ty: class, shape } });
        }
        for (at, shape) in shapes.into_iter().enumerate() {
            let ty = all.referent(function.parameters[at].ty);
            let leader = name(function, parameters::leader(&decided, at));
            let value = match shape {
                Some(shape) => Typed { ty, shape },
                None => self.argument(|it| it.decided(ty, &decided[at], &leader)).map_err(|why| blame(at, why))?,
            };
            arguments.push(Field { name: name(function, at), offset: 0, bits: None, value });
        }
        Ok((Step { function: index, arguments }, is_flat))
    }

    /// The shape of an argument that the rules of flat calls have decided on.
    fn decided(&mut self, ty: TypeId, argument: &parameters::Argument, leader: &str) -> Result<Typed, String> {
        let to = self.all.pointee(ty).unwrap_or(ty);
        let shape = match argument.kind {
            ArgumentKind::Value if argument.param() == Param::Bool && self.all.is_integer(ty) => Shape::Small(1),
            ArgumentKind::Value => return self.of(ty),
            ArgumentKind::Null => Shape::Null,
            ArgumentKind::Length => Shape::Length(leader.to_owned()),
            ArgumentKind::Object if self.all.record(to).is_some() && self.all.standard(to).is_none() => {
                Shape::Pointer { to: Typed { ty: to, shape: self.record(to)? }.into(), may_be_null: false }
            }
            ArgumentKind::Object => Shape::Pointer { to: self.of(to)?.into(), may_be_null: false },
            ArgumentKind::Buffer(count) => Shape::Buffer(self.elements(to, count)?.0, count),
            ArgumentKind::Slice { most, .. } => {
                Shape::Slice { element: self.elements(to, most)?.0, least: 0, most, leader: leader.to_owned() }
            }
            ArgumentKind::Text { most, ascii, .. } => Shape::Text { most, is_ascii: ascii },
        };
        Ok(Typed { ty, shape })
    }
}

/// `bytes:N` and `str:N` set the bound of a container.
fn with_bound(all: &Declarations, shape: Shape, param: Param) -> Shape {
    match (shape, param) {
        (Shape::Standard(kind, element, _), Param::Bytes(bytes) | Param::Str(bytes))
            if !matches!(kind, Standard::Array | Standard::Optional | Standard::Function) =>
        {
            let most = bytes as usize / all.size(element.ty).max(1);
            Shape::Standard(kind, element, most)
        }
        (shape, _) => shape,
    }
}

pub fn name(function: &Function, position: usize) -> String {
    function.parameters[position].name.clone().unwrap_or_else(|| format!("arg{}", position + 1))
}
