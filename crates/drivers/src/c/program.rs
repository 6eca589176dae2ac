//! Writes the harness of a plan: one file of C with `main`, and for each source in C++ what is added to its end.

use super::make::{Maker, label, mark};
use super::plan::{Body, Plan, Planned};
use super::shape::{Construction, Field, Lifecycle, Shape, Step};
use crate::Notation;
use crate::declarations::{Declarations, Role, Ty, TypeId};
use crate::flat::{self, Call, types::Type};
use crate::observed::RESULT;
use std::collections::{BTreeMap, BTreeSet};

pub const PRELUDE: &str = include_str!("shapes.h");
/// Debug information takes what follows for library code.
const CXX_START: &str = "#line 1 \"/anabranch/include/harness.cpp\"\n#pragma clang diagnostic ignored \"-Weverything\"\n\
                         #include <iterator>\n#include <new>\n#include <stddef.h>\n#include <stdint.h>\n";

pub struct Program {
    pub main: String,
    /// By the number of the input.
    pub additions: BTreeMap<usize, String>,
    /// The functions that `main` calls: the input that defines each, its symbol, and the name that it needs.
    pub aliases: BTreeSet<(usize, String, String)>,
}

/// One file that is being written.
pub(super) struct Unit<'a> {
    pub all: &'a Declarations,
    pub notation: Notation,
    pub shown: BTreeSet<TypeId>,
    /// What a test calls each callback, with its type.
    pub callbacks: Vec<(String, TypeId)>,
    /// The entry that is being written, with its number.
    entry: (usize, &'a Planned),
    objects: BTreeSet<String>,
    aliases: BTreeSet<(usize, String, String)>,
    prototypes: String,
    definitions: String,
    names: usize,
}

pub(super) fn literal(text: &str) -> String {
    let is_plain = |byte: u8| anabranch_results::quote::is_printable(byte) && !b"\"\\?".contains(&byte);
    let bytes = text.bytes().map(|it| if is_plain(it) { char::from(it).to_string() } else { format!("\\{it:03o}") });
    format!("\"{}\"", bytes.collect::<String>())
}

/// A `main` that calls one of the functions with these symbols.
pub fn dispatcher(symbols: &[String]) -> String {
    let (mut prototypes, mut cases) = (String::from("unsigned long __anabranch_entry(void);\n"), String::new());
    for (index, symbol) in symbols.iter().enumerate() {
        prototypes += &format!("void entry{index}(void) __asm__({});\n", literal(symbol));
        cases += &format!("case {index}:\nentry{index}();\nbreak;\n");
    }
    let choice = if symbols.len() > 1 { "__anabranch_entry()" } else { "0" };
    format!("{prototypes}int main(void) {{\nswitch ({choice}) {{\n{cases}}}\nreturn 0;\n}}\n")
}

impl Plan {
    pub fn program(&self) -> Program {
        let mut units = BTreeMap::new();
        let symbols: Vec<_> = (0..self.entries.len()).map(|index| format!("__anabranch_call_{index}")).collect();
        for entry @ (index, planned) in self.entries.iter().enumerate() {
            let notation = if planned.entry.flat.is_some() { Notation::C } else { planned.entry.notation };
            let home = (notation == Notation::Cxx).then_some(planned.unit);
            units.entry(home).or_insert_with(|| Unit::new(&self.all, notation, entry)).write(entry, &symbols[index]);
        }
        let (own, aliases) = units.remove(&None).map(|unit| (unit.text(), unit.aliases)).unwrap_or_default();
        let additions =
            units.into_iter().filter_map(|(home, unit)| Some((home?, format!("{CXX_START}{}", unit.text()))));
        Program {
            main: flat::source::prelude() + &own + &dispatcher(&symbols),
            additions: additions.collect(),
            aliases,
        }
    }
}

impl<'a> Unit<'a> {
    pub fn new(all: &'a Declarations, notation: Notation, entry: (usize, &'a Planned)) -> Self {
        let (shown, callbacks, objects, aliases, prototypes, definitions) = Default::default();
        Self { all, notation, shown, callbacks, entry, objects, aliases, prototypes, definitions, names: 0 }
    }

    fn text(&self) -> String {
        [PRELUDE, &self.prototypes, &self.definitions].concat()
    }

    /// A number that no other name has.
    pub fn fresh(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    pub fn spell(&self, ty: TypeId) -> String {
        self.all.spell_value(self.notation, ty)
    }

    pub fn define(&mut self, header: String, body: &str) {
        self.prototypes += &format!("{header};\n");
        self.definitions += &format!("{header} {{\n{body}}}\n");
    }

    /// A type that is passed as `ty` is.
    pub fn passed(&mut self, ty: TypeId) -> String {
        match self.all.outer(ty) {
            _ if self.notation == Notation::Cxx => self.all.spell(self.notation, ty),
            Type::Void => "void".to_owned(),
            Type::Extended => "long double".to_owned(),
            erased => {
                let name = format!("ab_type{}", ty.0);
                if self.objects.insert(name.clone()) {
                    self.prototypes += &format!("typedef {} {name};\n", flat::source::spell(&erased));
                }
                name
            }
        }
    }

    pub fn move_to(&self, at: &str, ty: TypeId, from: &str) -> String {
        let of = self.spell(ty);
        match self.notation {
            Notation::Cxx => format!("new ({at}) {of}(static_cast<{of} &&>(*({of} *){from}));\n"),
            _ => format!("__builtin_memcpy({at}, {from}, {});\n", self.all.size(ty)),
        }
    }

    fn alias(&mut self, function: usize) -> String {
        let (alias, function) = (format!("{}_{function}", flat::CALLEE), &self.all.functions[function]);
        self.aliases.insert((function.unit, function.symbol.clone(), alias.clone()));
        alias
    }

    pub fn write(&mut self, entry @ (_, planned): (usize, &'a Planned), symbol: &str) {
        self.entry = entry;
        let body = match (&planned.body, &planned.entry.flat) {
            (Body::Call(step), Some(call)) => self.flat(call, step),
            (Body::Call(step), None) => {
                let (making, call, places) = self.call(step);
                let (keeping, result) = self.keep_result(step, &call);
                let written: String =
                    step.arguments.iter().zip(&places).map(|(it, at)| self.written(step, it, at)).collect();
                format!(
                    "{making}{keeping}ab_returned();\nif (__anabranch_observes()) {{\n{result}{written}ab_returned();\n}}\n"
                )
            }
            (&Body::Sequence(index, calls), _) => {
                let of = planned.lifecycles[index].ty.map(|ty| self.spell(ty)).unwrap_or_default();
                format!("{}{}({calls}, 1);\nab_returned();\n", mark('o', "calls", &of), self.object(index))
            }
        };
        let linkage = if self.notation == Notation::Cxx { "extern \"C\" " } else { "" };
        self.define(format!("{linkage}void {symbol}(void)"), &body);
    }

    fn flat(&mut self, call: &Call, step: &Step) -> String {
        let (all, alias) = (self.all, self.alias(step.function));
        let (ty, size) = (all.functions[step.function].result, call.result.as_ref().map_or(0, Type::size));
        let mut report = format!("ab_note('y', \"\", \"\", {}, {size});\n", if size == 0 { "\"\"" } else { "&result" });
        report += &match all.size(ty) {
            _ if size == 0 => String::new(),
            16 if size == 8 => format!("ab_leaf('f', \"{RESULT}\", \"\", &result, 8);\n"),
            _ => self.show(ty, "&result", RESULT),
        };
        for (at, argument) in call.arguments.iter().enumerate() {
            let mut field = step.arguments[at].clone();
            if let Shape::Slice { most, .. } = &mut field.value.shape {
                *most = flat::parameters::longest(&call.arguments, at);
            }
            if !matches!(argument.kind, flat::parameters::ArgumentKind::Value) {
                report += &self.written(step, &field, &format!("&block{at}"));
            }
        }
        format!(
            "{}ab_returned();\nif (__anabranch_observes()) {{\n{report}ab_returned();\n}}\n",
            flat::source::statements(call, &alias)
        )
    }

    fn show(&mut self, ty: TypeId, at: &str, name: &str) -> String {
        let depth = self.entry.1.depth + 2;
        format!("ab_visit_count = 0;\n{}((const ab_byte *)({at}), {}, {depth});\n", self.shower(ty), literal(name))
    }

    /// Reports an argument that the function can write through.
    fn written(&mut self, step: &Step, Field { name, value, .. }: &Field, at: &str) -> String {
        let (all, function) = (self.all, &self.all.functions[step.function]);
        let declared = (0..function.parameters.len()).find(|&it| super::shaper::name(function, it) == *name);
        let is_reference = match declared.map(|it| all.plain(function.parameters[it].ty)) {
            Some(ty) => matches!(ty, Ty::Reference { to, is_rvalue: false } if !all.is_const(*to)),
            None => matches!(function.role, Role::Method { is_const: false, .. }),
        };
        let Some(to) = all.pointee(value.ty).filter(|_| !is_reference) else {
            return if is_reference { self.show(value.ty, at, name) } else { String::new() };
        };
        let most = match value.shape {
            _ if all.is_const(to) => return String::new(),
            Shape::Slice { most, .. } | Shape::Buffer(_, most) | Shape::Output(most) => most,
            Shape::Pointer { .. } | Shape::Object(..) => 1,
            Shape::Text { .. } if matches!(all.plain(to), Ty::Char) => return self.show(value.ty, at, name),
            Shape::Text { most, .. } => most + 1,
            _ => return String::new(),
        };
        // Past the end of a run, a native build would take what it finds there for a container.
        let most =
            if self.notation == Notation::Cxx && all.has_pointers(to) && !matches!(value.shape, Shape::Buffer(..)) {
                usize::from(!matches!(value.shape, Shape::Slice { .. }))
            } else {
                most
            };
        let start = format!("const void *ab_at = (const void *)({at});\nconst char *ab_name = {};\n", literal(name));
        format!(
            "{{\n{start}int ab_depth = {};\nab_visit_count = 0;\n{}}}\n",
            self.entry.1.depth + 2,
            self.show_run(to, most)
        )
    }

    /// The code that makes a step's arguments, the call, and the address of each argument.
    fn call(&mut self, step: &Step) -> (String, String, Vec<String>) {
        let (all, function, id) = (self.all, &self.all.functions[step.function], self.fresh());
        let places: Vec<_> = (0..step.arguments.len()).map(|at| format!("ab_a{id}_{at}")).collect();
        let fields: Vec<_> = step.arguments.iter().zip(places.iter().cloned()).collect();
        // What stands in for a record in C may be larger.
        let room = |ty| all.size(ty).next_multiple_of(if self.notation == Notation::C { 16 } else { 1 });
        let rooms = fields.iter().map(|(it, at)| format!("ab_byte *{at} = ab_block({});\n", room(it.value.ty)));
        let making = rooms.collect::<String>() + &Maker::new(self).group(&fields);
        let own = &places[places.len() - function.parameters.len()..];
        let mut arguments = Vec::new();
        for (parameter, at) in function.parameters.iter().zip(own) {
            let (passed, of) = (self.passed(parameter.ty), self.spell(all.referent(parameter.ty)));
            arguments.push(match all.plain(parameter.ty) {
                _ if self.notation == Notation::C => format!("*({passed} *){at}"),
                Ty::Reference { .. } => format!("static_cast<{passed}>(*({of} *){at})"),
                _ => format!("static_cast<{of} &&>(*({of} *){at})"),
            });
        }
        let callee = match function.role {
            _ if self.notation == Notation::C => {
                let (alias, result) = (self.alias(step.function), self.passed(function.result));
                let types: Vec<_> = function.parameters.iter().map(|it| self.passed(it.ty)).collect();
                // A flat entry declares it with types of its own.
                let types = if types.is_empty() { "void".to_owned() } else { types.join(", ") };
                self.prototypes += &format!("{result} ab_function{id}({types}) __asm__(\"{alias}\");\n");
                format!("ab_function{id}")
            }
            Role::Constructor(class) => self.spell(class),
            Role::Method { class, is_const } => {
                format!(
                    "(({}{} *){})->{}",
                    if is_const { "const " } else { "" },
                    self.spell(class),
                    places[0],
                    function.name
                )
            }
            Role::Free | Role::Static(_) => format!("::{}", function.name),
        };
        (making, format!("{callee}({})", arguments.join(", ")), places)
    }

    /// The statement that makes a call and keeps its result in `ab_result`, and the code that reports that.
    fn keep_result(&mut self, step: &Step, call: &str) -> (String, String) {
        let function = &self.all.functions[step.function];
        let ty = if let Role::Constructor(class) = function.role { class } else { function.result };
        if matches!(self.all.plain(ty), Ty::Void) {
            return (format!("{call};\n"), format!("ab_tag('=', \"{RESULT}\", \"void\");\n"));
        }
        let (declared, at) = match self.notation {
            Notation::Cxx => ("auto &&".to_owned(), "__builtin_addressof(ab_result)"),
            _ => (self.passed(ty), "&ab_result"),
        };
        (format!("{declared} ab_result = {call};\n"), self.show(self.all.referent(ty), at, RESULT))
    }

    /// The name of a function that makes an object. It takes the most calls that follow the constructor, and whether the
    /// calls are what is tested.
    pub fn object(&mut self, index: usize) -> String {
        let (name, lifecycle) = (format!("ab_object{}_{index}", self.entry.0), &self.entry.1.lifecycles[index]);
        if !self.objects.insert(name.clone()) {
            return name;
        }
        let choice = |cases: Vec<String>| {
            let each = cases.iter().enumerate().map(|(at, case)| format!("case {at}: {{\n{case}}} break;\n"));
            match cases.len() {
                0 => String::new(),
                count => {
                    format!("switch (ab_below({count}, {})) {{\n{}}}\n", label('?', "", ""), each.collect::<String>())
                }
            }
        };
        let constructors =
            lifecycle.constructors.iter().map(|(how, step)| self.construct(lifecycle, *how, step.as_ref()));
        let constructors = choice(constructors.collect());
        let methods = lifecycle.methods.iter().map(|(step, moves)| self.method(step, *moves));
        let methods: Vec<_> = ["ab_calls = 0;\n".to_owned()].into_iter().chain(methods).collect();
        let destructors = choice(lifecycle.destructors.iter().map(|step| self.method(step, false)).collect());
        let is_live = if lifecycle.ty.is_some() { "__anabranch_require_live(ab_self);\n" } else { "" };
        let body = format!(
            "ab_byte *ab_self = 0;\n{constructors}for (; ab_calls > 0; ab_calls--) {{\n{}{is_live}}}\nif (ab_is_tested) {{\n{destructors}}}\nreturn ab_self;\n",
            choice(methods)
        );
        self.define(format!("static ab_byte *{name}(int ab_calls, int ab_is_tested)"), &body);
        name
    }

    fn method(&mut self, step: &Step, moves: bool) -> String {
        let (making, call, _) = self.call(step);
        let (keeping, result) = self.keep_result(step, &call);
        let opening = mark('(', if moves { "moves" } else { "" }, &self.all.functions[step.function].name);
        let moving = if moves { "__anabranch_assume(ab_result != 0);\nab_self = (ab_byte *)ab_result;\n" } else { "" };
        format!(
            "{opening}{making}{}{keeping}{moving}if (ab_is_tested && __anabranch_observes()) {{\n{result}}}\n",
            mark(')', "", "")
        )
    }

    /// A constructor that fails makes no object, so its path is ruled out.
    fn construct(&mut self, lifecycle: &Lifecycle, how: Construction, step: Option<&Step>) -> String {
        let (all, ty) = (self.all, lifecycle.ty.unwrap_or(TypeId(0)));
        let (of, size, function) = (self.spell(ty), all.size(ty), step.map(|it| &all.functions[it.function]));
        let (making, call, _) = step.map_or((String::new(), format!("{of}()"), Vec::new()), |step| self.call(step));
        let room = format!("ab_self = ab_block({size});\n");
        let result = function.map(|it| all.plain(it.result));
        let (kind, before, after) = match how {
            Construction::ReturnsPointer => ("pointer", "", format!("ab_self = ab_keep((void *){call});\n")),
            Construction::ReturnsValue if self.notation == Notation::Cxx => {
                ("value", &*room, format!("new (ab_self) {of}({call});\n"))
            }
            Construction::ReturnsValue => {
                ("value", &*room, format!("__auto_type ab_it = {call};\n__builtin_memcpy(ab_self, &ab_it, {size});\n"))
            }
            Construction::Stores => ("stored", "", format!("{call};\nab_keep(ab_self);\n")),
            Construction::Initializes => {
                let can_fail = step.is_some_and(|it| it.arguments.len() > 1);
                let statement = match result {
                    Some(Ty::Bool) => format!("__anabranch_assume({call});\n"),
                    // Some libraries return 0 for success, and some 1. One that fails leaves its object as it was.
                    Some(Ty::Int { .. } | Ty::Enum { .. }) if can_fail => {
                        format!(
                            "long ab_it = (long){call};\n__anabranch_assume(ab_it >= 0 && !ab_is_zero(ab_self, {size}));\n"
                        )
                    }
                    _ => format!("{call};\n"),
                };
                ("initialized", &*room, statement)
            }
        };
        let name = function.filter(|it| !matches!(it.role, Role::Constructor(_))).map_or(&of, |it| &it.name);
        format!(
            "{}{before}{making}{}{after}__anabranch_assume(ab_self != 0);\n",
            mark('(', kind, name),
            mark(')', "", "")
        )
    }
}
