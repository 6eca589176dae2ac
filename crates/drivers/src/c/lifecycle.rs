//! Finds the functions with which a library makes, changes and destroys its objects.

use super::shape::{Construction, Lifecycle, Shape, Step};
use super::shaper::Shaper;
use super::words::{self, CONSTRUCTS, DESTROYS, MOVES, has};
use crate::declarations::{Declarations, Function, Role, TypeId};
use crate::flat::parameters::ELEMENTS;
use crate::{Notation, Refusal, selection};

impl Declarations {
    /// The first parameter that is the object, or points or refers to it, with whether it is constant there.
    pub(super) fn receiver(&self, function: &Function, ty: TypeId) -> Option<(usize, bool)> {
        if let Role::Method { class, is_const } = function.role {
            return self.is_same_record(class, ty).then_some((usize::MAX, is_const));
        }
        function.parameters.iter().enumerate().find_map(|(at, parameter)| {
            let to = self.pointee(parameter.ty).unwrap_or(self.referent(parameter.ty));
            self.is_same_record(to, ty).then(|| (at, self.is_const(to) || to == parameter.ty))
        })
    }

    /// How a function would hand over a new object, and through which parameter. `is_named` says that the user has
    /// called it a constructor.
    pub(super) fn construction(
        &self,
        function: &Function,
        ty: TypeId,
        is_named: bool,
    ) -> Option<(Construction, Option<usize>)> {
        let points_to_it = |id| self.pointee(id).is_some_and(|to| self.is_same_record(to, ty) && !self.is_const(to));
        let (receiver, sounds_so) = (self.receiver(function, ty), is_named || has(&function.name, CONSTRUCTS));
        let out = function.parameters.iter().position(|it| self.pointee(it.ty).is_some_and(points_to_it));
        match (function.role, receiver) {
            (Role::Constructor(class), None) => {
                self.is_same_record(class, ty).then_some((Construction::ReturnsValue, None))
            }
            (Role::Constructor(_) | Role::Method { .. }, _) => None,
            (_, Some((0, false))) if sounds_so && !has(&function.name, "to") && !points_to_it(function.result) => {
                Some((Construction::Initializes, Some(0)))
            }
            (_, Some(_)) => None,
            _ if points_to_it(function.result) => Some((Construction::ReturnsPointer, None)),
            _ if self.is_same_record(function.result, ty) && (sounds_so || function.role != Role::Free) => {
                Some((Construction::ReturnsValue, None))
            }
            _ => out.filter(|_| sounds_so).map(|at| (Construction::Stores, Some(at))),
        }
    }
}

impl Shaper<'_> {
    /// An object of this record that its library has made, if it has constructors.
    pub fn object(&mut self, ty: TypeId) -> Result<Option<Shape>, String> {
        let all = self.all;
        let is_it = |&it: &TypeId| all.is_same_record(it, ty);
        let is_foreign = all.record(ty).is_none_or(|it| it.is_system && self.calling.constructors.is_empty());
        if is_foreign
            || all.identity(ty).is_none()
            || all.standard(ty).is_some()
            || self.plain_records.iter().any(is_it)
        {
            return Ok(None);
        }
        // An object that only serves to prepare another one is new.
        let calls = if self.busy.is_empty() { self.calling.calls() } else { 0 };
        if let Some(known) = self.lifecycles.iter().position(|it| it.ty.iter().any(is_it)) {
            return Ok(Some(Shape::Object(known, calls)));
        }
        if self.busy.iter().any(is_it) {
            return Err(format!("is a `{}`, which takes another one to make", self.spell(ty)));
        }
        let public: Vec<_> = (0..all.functions.len()).filter(|&it| self.can_call(it)).collect();
        let is_class = all.record(ty).is_some_and(|it| it.members.iter().any(|it| !it.is_public));
        let makes = |&it: &usize| self.construction(it, ty).is_some();
        let changes = |&it: &usize| {
            let function = &all.functions[it];
            all.receiver(function, ty).is_some_and(|(_, is_const)| !is_const) && !makes(&it) && !is_destructor(function)
        };
        // The callers of a list that no function links put its nodes together themselves.
        let is_linked_by_hand =
            self.points_to_itself(ty) && self.calling.constructors.is_empty() && !public.iter().any(changes);
        if !is_class && (is_linked_by_hand || !public.iter().any(makes)) {
            self.plain_records.push(ty);
            return Ok(None);
        }
        let chosen: Vec<_> = public.iter().copied().filter(|it| makes(it) || changes(it)).collect();
        self.lifecycle(Some(ty), &chosen).map(|(index, _)| Some(Shape::Object(index, calls)))
    }

    fn is_named(&self, function: &Function) -> bool {
        self.calling.constructors.iter().any(|name| selection::names(name, &function.name))
    }

    pub fn can_call(&self, index: usize) -> bool {
        let function = &self.all.functions[index];
        let is_declared = match self.notation {
            Notation::Cxx => function.unit == self.unit || function.role != Role::Free,
            _ => function.role == Role::Free && function.symbol == function.name,
        };
        is_declared && (function.is_public || self.is_named(function)) && function.name != "main"
    }

    /// If the user has named constructors of a type, no other function is one.
    pub fn construction(&self, index: usize, ty: TypeId) -> Option<(Construction, Option<usize>)> {
        let (all, function) = (self.all, &self.all.functions[index]);
        let is_told = all.functions.iter().any(|it| self.is_named(it) && all.construction(it, ty, true).is_some());
        let is_named = self.is_named(function);
        all.construction(function, ty, is_named).filter(|_| is_named || !is_told)
    }

    /// Puts a lifecycle together from these functions. Returns its number, and the functions that it cannot call.
    pub fn lifecycle(&mut self, ty: Option<TypeId>, functions: &[usize]) -> Result<(usize, Vec<Refusal>), String> {
        self.busy.extend(ty);
        let result = self.gather(ty, functions);
        self.busy.truncate(self.busy.len() - usize::from(ty.is_some()));
        result
    }

    fn gather(&mut self, ty: Option<TypeId>, functions: &[usize]) -> Result<(usize, Vec<Refusal>), String> {
        let (all, mut refused, mut constructors, mut others) = (self.all, Vec::new(), Vec::new(), Vec::new());
        for &index in functions {
            let Some((how, at)) = ty.and_then(|ty| self.construction(index, ty)) else {
                others.push(index);
                continue;
            };
            match self.step(index, &[], at.map(|at| (at, Shape::Receiver))) {
                Ok((step, _)) => constructors.push((how, Some(self.with_small_sizes(step)))),
                Err(why) => refused.push(Refusal { name: all.functions[index].name.clone(), why }),
            }
        }
        if let Some((ty, record)) = ty.and_then(|ty| Some((ty, all.record(ty)?))) {
            let declares_one =
                all.functions.iter().any(|it| matches!(it.role, Role::Constructor(of) if all.is_same_record(of, ty)));
            if record.is_abstract {
                return Err(format!("is a `{}`, which is abstract", self.spell(ty)));
            } else if constructors.is_empty()
                && self.notation == Notation::Cxx
                && !declares_one
                && !record.is_declared_only
            {
                constructors.push((Construction::ReturnsValue, None));
            } else if constructors.is_empty() {
                let why = refused
                    .first()
                    .map(|it| format!(" (in `{}`, {})", it.name, it.why.split(';').next().unwrap_or_default()));
                return Err(format!(
                    "is a `{}`, and no constructor can be called{}",
                    self.spell(ty),
                    why.unwrap_or_default()
                ));
            }
        }
        let index = self.lifecycles.len();
        self.lifecycles.push(Lifecycle { ty, constructors, methods: Vec::new(), destructors: Vec::new() });
        for other in others {
            let function = &all.functions[other];
            let receiver = ty.and_then(|ty| all.receiver(function, ty));
            let returns_it = all.pointee(function.result).zip(ty).is_some_and(|(to, ty)| all.is_same_record(to, ty));
            let moves = returns_it
                && receiver.is_some_and(|(_, is_const)| !is_const)
                && has(&function.name, MOVES)
                && !has(&function.name, "to from");
            match self.step(other, &[], receiver.map(|(at, _)| (at, Shape::Receiver))) {
                Ok((step, _)) if receiver.is_some() && is_destructor(function) => {
                    self.lifecycles[index].destructors.push(step)
                }
                Ok((step, _)) => self.lifecycles[index].methods.push((step, moves)),
                Err(why) => refused.push(Refusal { name: function.name.clone(), why }),
            }
        }
        Ok((index, refused))
    }

    /// A constructor fills what it allocates, so each size would be a path of its own.
    fn with_small_sizes(&self, mut step: Step) -> Step {
        for argument in &mut step.arguments {
            if matches!(argument.value.shape, Shape::Scalar)
                && self.all.is_integer(argument.value.ty)
                && words::is_count(&argument.name)
            {
                argument.value.shape = Shape::Small(ELEMENTS);
            }
        }
        step
    }
}

fn is_destructor(function: &Function) -> bool {
    function.role == Role::Free && function.parameters.len() == 1 && has(&function.name, DESTROYS)
}
