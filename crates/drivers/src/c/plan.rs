//! Chooses the calls that a harness can make.

use super::shape::{Construction, Field, Lifecycle, Shape, Step, Typed};
use super::shaper::Shaper;
use super::spelling::declaration;
use super::words;
use crate::declarations::{Declarations, Function, Role, TypeId};
use crate::flat::Call;
use crate::flat::parameters::{BYTES, ELEMENTS};
use crate::{Description, Entry, Harness, Notation, Param, Refusal, Wanted, selection};

pub struct Plan {
    pub(super) all: Declarations,
    pub(super) entries: Vec<Planned>,
    refused: Vec<Refusal>,
}

pub(super) struct Planned {
    pub entry: Entry,
    /// The input that a harness in C++ stands in.
    pub unit: usize,
    pub body: Body,
    pub lifecycles: Vec<Lifecycle>,
    pub depth: usize,
}

pub(super) enum Body {
    Call(Step),
    /// So many calls at most on an object from the lifecycle with this number.
    Sequence(usize, usize),
}

struct Planner<'a> {
    all: &'a Declarations,
    wanted: Wanted<'a>,
    /// For each input, whether it is a source in C++.
    is_cxx: &'a [bool],
}

impl Plan {
    /// An error is a whole sentence for the user.
    pub fn new(all: Declarations, is_cxx: &[bool], wanted: Wanted) -> Result<Self, String> {
        let planner = Planner { all: &all, wanted, is_cxx };
        let is_defined = |name: &&String| all.functions.iter().any(|it| selection::names(name, &it.name));
        if let Some(name) = wanted.calling.constructors.iter().find(|name| !is_defined(name)) {
            return Err(format!("--constructor names `{name}`, which the program does not define"));
        }
        let (entries, refused) = if wanted.calling.api.is_empty() { planner.calls() } else { planner.sequence() }?;
        Ok(Self { all, entries, refused })
    }

    pub fn harness(&self) -> Harness {
        match &self.entries[..] {
            [Planned { entry: Entry { flat: Some(call), .. }, .. }] if self.refused.is_empty() => {
                Harness::of_call(call.clone())
            }
            all => Harness {
                entries: all.iter().map(|it| it.entry.clone()).collect(),
                refused: self.refused.clone(),
                ..Harness::default()
            },
        }
    }
}

fn is_meant(all: &Declarations, function: &Function, name: &str) -> bool {
    let tight = |text: &str| text.replace(' ', "");
    let bare = function.name.split('<').next().filter(|it| !it.ends_with("operator")).unwrap_or(&function.name);
    function.symbol == name
        || [&function.name, bare].iter().any(|it| selection::names(name, it))
        || name.contains('(') && selection::names(&tight(name), &tight(&all.overload(function)))
}

impl Planner<'_> {
    fn shaper(&self, function: &Function) -> Shaper<'_> {
        let notation = if self.is_cxx[function.unit] { Notation::Cxx } else { Notation::C };
        Shaper::new(self.all, self.wanted.calling, notation, function.unit)
    }

    /// The functions that are wanted, each once. A constructor has two symbols, and one that is not static wins.
    fn chosen(&self, is_wanted: impl Fn(&Function) -> bool) -> Vec<usize> {
        let (mut chosen, mut known) = (Vec::from_iter(0..self.all.functions.len()), Vec::new());
        chosen.retain(|&it| is_wanted(&self.all.functions[it]));
        chosen.sort_by_key(|&it| !self.all.functions[it].is_public);
        chosen.retain(|&it| {
            let function = &self.all.functions[it];
            let key =
                if function.symbol == function.name { function.name.clone() } else { self.all.overload(function) };
            !known.contains(&key) && (known.push(key), true).1
        });
        chosen
    }

    fn calls(&self) -> Result<(Vec<Planned>, Vec<Refusal>), String> {
        let (all, params) = (self.all, Description::plain(self.wanted.params)?);
        let chosen = match self.wanted.function {
            Some(name) if all.functions.iter().any(|it| it.symbol == name) => self.chosen(|it| it.symbol == name),
            Some(name) => self.chosen(|it| is_meant(all, it, name)),
            None => self.chosen(|it| it.is_public && it.name != "main"),
        };
        let (mut entries, mut refused) = (Vec::new(), Vec::new());
        for &index in &chosen {
            let function = &all.functions[index];
            let is_overloaded = chosen.iter().any(|&it| it != index && all.functions[it].name == function.name);
            let name = if is_overloaded { all.overload(function) } else { function.name.clone() };
            match self.call(index, name.clone(), &params) {
                Ok(planned) => entries.push(planned),
                Err(why) => refused.push(Refusal { name, why }),
            }
        }
        match (refused.first(), self.wanted.function) {
            _ if !entries.is_empty() => Ok((entries, refused)),
            (Some(Refusal { name, why }), _) => Err(format!("cannot call `{name}`: {why}")),
            (None, Some(name)) => Err(format!(
                "the program defines no function `{name}`; check its spelling, and name the file that defines it"
            )),
            (None, None) => Err(
                "the program has no public function with debug information; name its sources, or compile it with -g"
                    .into(),
            ),
        }
    }

    fn call(&self, index: usize, name: String, params: &[Param]) -> Result<Planned, String> {
        let (all, function) = (self.all, &self.all.functions[index]);
        let mut shaper = self.shaper(function);
        if function.role != Role::Free && shaper.notation != Notation::Cxx {
            return Err("it belongs to a class; name its C++ source".into());
        }
        // The function that initialises an object gets its memory, and not one that is made already.
        let first = function.parameters.first().and_then(|it| all.pointee(it.ty)).filter(|_| params.is_empty());
        let blank = first.filter(|&ty| matches!(shaper.construction(index, ty), Some((Construction::Initializes, _))));
        let blank = blank
            .filter(|&ty| all.has_pointers(ty))
            .map(|ty| (0, Shape::Pointer { to: Typed { ty, shape: Shape::Zero }.into(), may_be_null: false }));
        let (step, is_plain) = shaper.step(index, params, blank)?;
        let has_c_name = function.symbol == function.name || self.wanted.function == Some(&function.symbol);
        let flat =
            (is_plain && has_c_name).then(|| Call::of_function(&function.symbol, all.signature(function), params).ok());
        if let Some(what) = all.outer(function.result).obstacle(true).filter(|_| shaper.notation == Notation::C) {
            return Err(format!("its result has {what}; write a harness"));
        }
        let arguments: Vec<_> = step.arguments.iter().map(|it| shaper.describe(it)).collect();
        let bounds = format!("{}({}){}", function.name, arguments.join(", "), shaper.limits());
        let entry = Entry {
            name,
            callee: function.name.clone(),
            bounds,
            notation: shaper.notation,
            flat: flat.flatten(),
            must_panic: None,
        };
        Ok(Planned {
            entry,
            unit: function.unit,
            body: Body::Call(step),
            depth: shaper.depth,
            lifecycles: shaper.lifecycles,
        })
    }

    fn sequence(&self) -> Result<(Vec<Planned>, Vec<Refusal>), String> {
        let (all, calling) = (self.all, self.wanted.calling);
        let globs = calling.api.join("`, `");
        let is_in = |name: &str| calling.api.iter().any(|glob| words::matches(glob.as_bytes(), name.as_bytes()));
        let is_constructor = |it: &Function| calling.constructors.iter().any(|name| selection::names(name, &it.name));
        let mut chosen = self.chosen(|it| it.is_public && it.name != "main" && is_in(&it.name) || is_constructor(it));
        let first = chosen.first().ok_or_else(|| format!("no public function has a name like `{globs}`"))?;
        let mut shaper = self.shaper(&all.functions[*first]);
        chosen.retain(|&it| shaper.can_call(it));
        let ty = self.object_of(&chosen);
        // The library's constructors serve also where the pattern leaves them out.
        if let Some(ty) = ty.filter(|&ty| chosen.iter().all(|&it| shaper.construction(it, ty).is_none())) {
            chosen.extend(
                (0..all.functions.len()).filter(|&it| shaper.can_call(it) && shaper.construction(it, ty).is_some()),
            );
        }
        let ty = ty.filter(|&ty| {
            shaper.notation == Notation::Cxx || chosen.iter().any(|&it| shaper.construction(it, ty).is_some())
        });
        let (index, refused) = shaper
            .lifecycle(ty, &chosen)
            .map_err(|why| format!("the object of `{globs}` {why}; name one with --constructor"))?;
        let methods = shaper.lifecycles[index].methods.len();
        if let Some(Refusal { name, why }) = refused.first().filter(|_| methods == 0 && ty.is_none()) {
            return Err(format!("cannot call `{name}`: {why}"));
        }
        let object = ty.map(|ty| format!(" on a {}", shaper.origin(index, ty, 0))).unwrap_or_default();
        let bounds = format!("up to {} calls among {methods} of `{globs}`{object}{}", calling.calls(), shaper.limits());
        let entry = Entry { name: calling.api.join(", "), bounds, notation: shaper.notation, ..Entry::default() };
        let body = Body::Sequence(index, calling.calls());
        Ok((
            vec![Planned { entry, unit: shaper.unit, body, depth: shaper.depth, lifecycles: shaper.lifecycles }],
            refused,
        ))
    }

    /// The record that most of the functions take a pointer to, or belong to.
    fn object_of(&self, functions: &[usize]) -> Option<TypeId> {
        let (all, functions) = (self.all, functions.iter().map(|&it| &self.all.functions[it]));
        let records = functions.clone().flat_map(|function| {
            let class = if let Role::Method { class, .. } = function.role { Some(class) } else { None };
            function.parameters.iter().filter_map(|it| all.pointee(it.ty)).chain(class)
        });
        let takers = |&ty: &TypeId| functions.clone().filter(|it| all.receiver(it, ty).is_some()).count();
        records.filter(|&ty| all.record(ty).is_some_and(|it| !it.is_system)).rev().max_by_key(takers)
    }
}

impl Shaper<'_> {
    fn describe(&self, Field { name, value, .. }: &Field) -> String {
        let ty = self.all.spell(self.notation, value.ty);
        match &value.shape {
            Shape::Object(index, calls) => {
                format!("{name}: {}", self.origin(*index, self.all.pointee(value.ty).unwrap_or(value.ty), *calls))
            }
            Shape::Callback(..) => format!("{name}: any callback"),
            Shape::Length(_) => format!("{name}: length"),
            Shape::Null => format!("{name}: null"),
            Shape::Output(bytes) => format!("{name}: room for {bytes} bytes"),
            Shape::Buffer(_, count) => format!("{} with {count}", declaration(&ty, name)),
            Shape::Slice { most, .. } | Shape::Text { most, .. } | Shape::Standard(_, _, most @ 2..) => {
                format!("{} with up to {most}", declaration(&ty, name))
            }
            _ => declaration(&ty, name),
        }
    }

    fn origin(&self, index: usize, ty: TypeId, calls: usize) -> String {
        let lifecycle = &self.lifecycles[index];
        let maker = match &lifecycle.constructors[..] {
            [(_, Some(step))] => self.all.functions[step.function].name.clone(),
            [_] => "its default constructor".to_owned(),
            all => format!("{} constructors", all.len()),
        };
        let after = if calls == 0 || lifecycle.methods.is_empty() {
            String::new()
        } else {
            format!(" and up to {calls} calls")
        };
        format!("{} from {maker}{after}", self.spell(ty))
    }

    fn limits(&self) -> String {
        format!(", with inner runs of up to {BYTES} bytes or {ELEMENTS} elements, and links {} deep", self.least_depth)
    }
}
