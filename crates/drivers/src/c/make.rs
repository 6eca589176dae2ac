//! Writes the code that makes a value of a shape. Memory starts as zeros, and is reached by offsets, so the code needs no
//! declaration of a structure.

use super::program::{Unit, literal};
use super::shape::{Field, Shape, Typed};
use super::spelling::Standard;
use crate::declarations::{Ty, TypeId};
use crate::flat::parameters::BYTES;

/// The label of a node, as a literal.
pub fn label(tag: char, name: &str, of: &str) -> String {
    literal(&format!("\x1f{tag}{name}\x1f{of}"))
}

pub fn mark(tag: char, name: &str, of: &str) -> String {
    format!("ab_mark({});\n", label(tag, name, of))
}

/// Makes the values of one call.
pub struct Maker<'u, 'a> {
    unit: &'u mut Unit<'a>,
    /// The addresses of the records around the value, the outermost first.
    records: Vec<String>,
    /// The names that lead to it.
    path: Vec<String>,
}

impl<'u, 'a> Maker<'u, 'a> {
    pub fn new(unit: &'u mut Unit<'a>) -> Self {
        Self { unit, records: Vec::new(), path: Vec::new() }
    }

    fn size(&self, ty: TypeId) -> usize {
        self.unit.all.size(ty).max(1)
    }

    fn is_bytes(&self, element: &Typed) -> bool {
        let all = self.unit.all;
        all.is_byte(element.ty) || matches!(all.plain(element.ty), Ty::Void)
    }

    /// A parameter's own length is nearly always needed, and an object of a concrete size is cheaper to access.
    fn count(&self, symbolic: String) -> String {
        if self.records.is_empty() && self.path.len() <= 1 { format!("ab_split({symbolic})") } else { symbolic }
    }

    /// Fields that may depend on each other, each at its address.
    pub fn group(&mut self, fields: &[(&Field, String)]) -> String {
        let (id, mut code, mut later) = (self.unit.fresh(), String::new(), String::new());
        let place = |name: &str| fields.iter().position(|(it, _)| it.name == name).unwrap_or(0);
        let leader_of = |field: &Field| match &field.value.shape {
            Shape::Slice { leader, .. } => place(leader),
            _ => place(&field.name),
        };
        let counter = |name: &str| format!("ab_n{id}_{}", leader_of(fields[place(name)].0));
        for (at, (field, _)) in fields.iter().enumerate() {
            if let Shape::Slice { least, most, .. } = field.value.shape
                && leader_of(field) == at
            {
                let sharing = fields.iter().filter(|(it, _)| leader_of(it) == at).map(|(it, _)| it.name.as_str());
                let limit = label('#', &sharing.collect::<Vec<_>>().join(","), &(most + 1).to_string());
                let count = self.count(format!("ab_below({}, {limit})", most + 1));
                code += &format!("ab_word ab_n{id}_{at} = {count};\n__anabranch_assume(ab_n{id}_{at} >= {least});\n");
            }
        }
        for (field, at) in fields {
            let (name, size) = (&field.name, self.size(field.value.ty));
            self.path.push(name.clone());
            match (&field.value.shape, field.bits) {
                (_, Some(bits)) => code += &self.bit_field(field, bits, at),
                (Shape::Slice { element, most, .. }, _) => {
                    let (block, filling) = self.block(element, *most, name);
                    let bytes = format!("{} * {}", counter(name), self.size(element.ty));
                    code += &format!("{filling}*(void **)({at}) = ab_keep(__anabranch_shrunk({block}, {bytes}));\n");
                }
                (&Shape::Text { most, is_ascii }, _) => {
                    let (block, length) = (format!("ab_p{}", self.unit.fresh()), counter(name));
                    let text = format!(
                        "ab_text({block}, {most}, {}, {})",
                        if is_ascii { 127 } else { 255 },
                        label('z', name, "")
                    );
                    code += &format!(
                        "ab_byte *{block} = ab_block({most} + 1);\nab_word {length} = {};\n",
                        self.count(text)
                    );
                    code += &format!("*(void **)({at}) = ab_keep(__anabranch_shrunk({block}, {length} + 1));\n");
                }
                (Shape::Length(of), _) => {
                    code += &mark('l', name, of);
                    later += &format!("__builtin_memcpy({at}, &{}, {size});\n", counter(of));
                }
                (Shape::Pointer { to, .. }, _) if let Shape::Length(of) = &to.shape => {
                    code += &mark('l', &format!("&{name}"), of);
                    later += &format!(
                        "*(void **)({at}) = __builtin_memcpy(ab_block({0}), &{1}, {0});\n",
                        self.size(to.ty),
                        counter(of)
                    );
                }
                (Shape::Within(of), _) => {
                    code += &self.scalar(field.value.ty, at, name);
                    later += &format!("__anabranch_assume({} <= {});\n", self.bits(field.value.ty, at), counter(of));
                }
                (Shape::Factor(of, other), _) => {
                    let (other, own) = (&fields[place(other)], self.bits(field.value.ty, at));
                    code += &self.value(&Typed { ty: field.value.ty, shape: Shape::Small(BYTES as usize) }, at, name);
                    later += &format!(
                        "__anabranch_assume({own} * {} == {});\n",
                        self.bits(other.0.value.ty, &other.1),
                        counter(of)
                    );
                }
                (Shape::End(of, stride), _) => {
                    code += &mark('+', name, of);
                    later += &format!(
                        "*(ab_byte **)({at}) = *(ab_byte **)({}) + {} * {stride};\n",
                        fields[place(of)].1,
                        counter(of)
                    );
                }
                _ => code += &self.value(&field.value, at, name),
            }
            self.path.pop();
        }
        code + &later
    }

    /// An integer in memory, as one without a sign.
    fn bits(&self, ty: TypeId, at: &str) -> String {
        format!("*(unsigned {} *)({at})", ["char", "short", "int", "long"][self.size(ty).ilog2().min(3) as usize])
    }

    fn scalar(&mut self, ty: TypeId, at: &str, name: &str) -> String {
        let (all, size) = (self.unit.all, self.size(ty));
        let (tag, of) = all.leaf(self.unit.notation, ty);
        let draw =
            |at: &str, size: usize| format!("__anabranch_make_symbolic({at}, {size}, {});\n", label(tag, name, &of));
        match all.plain(ty) {
            Ty::Bool => format!("{}*({at}) &= 1;\n", draw(at, 1)),
            Ty::Float { size: 16 } => {
                format!("{{ double ab_it;\n{}*(long double *)({at}) = ab_it; }}\n", draw("&ab_it", 8))
            }
            Ty::Enum { names, .. } if !names.is_empty() && size <= 8 => {
                let is = |&(_, value): &(String, i64)| {
                    format!("({} == {}ul)", self.bits(ty, at), value as u64 & u64::MAX >> (64 - 8 * size))
                };
                format!(
                    "{}__anabranch_assume({});\n",
                    draw(at, size),
                    names.iter().map(is).collect::<Vec<_>>().join(" | ")
                )
            }
            _ => draw(at, size),
        }
    }

    fn bit_field(&mut self, field: &Field, width: usize, record: &str) -> String {
        if field.name.is_empty() {
            return String::new();
        }
        let (ty, whole) = (field.value.ty, 8 * self.size(field.value.ty).min(8));
        let bias = if self.unit.all.is_signed(ty) { 1_u64 << (width.clamp(1, 64) - 1) } else { 0 };
        let fits = format!(
            "((ab_it + {bias}ul) & {}ul) <= {}ul",
            u64::MAX >> (64 - whole),
            u64::MAX >> (64 - width.clamp(1, 64))
        );
        let draw = self.scalar(ty, "(ab_byte *)&ab_it", &field.name);
        format!(
            "{{ __attribute__((aligned(16))) ab_word ab_it = 0;\n{draw}__anabranch_assume({fits});\nab_put({record}, {}, {width}, ab_it); }}\n",
            field.offset % 8
        )
    }

    /// So many elements at an address, without a node of their own.
    fn elements(&mut self, element: &Typed, count: &str, at: &str) -> String {
        let index = format!("ab_i{}", self.unit.fresh());
        let each = self.alone(element, &format!("{at} + {index} * {}", self.size(element.ty)), "");
        format!("for (ab_word {index} = 0; {index} < {count}; {index}++) {{\n{each}}}\n")
    }

    /// The variable of a new block with so many elements, and the code that makes it.
    fn block(&mut self, element: &Typed, count: usize, name: &str) -> (String, String) {
        let block = format!("ab_p{}", self.unit.fresh());
        let start = format!("ab_byte *{block} = ab_block({count} * {});\n", self.size(element.ty));
        let filling = match self.is_bytes(element) {
            true if matches!(self.unit.all.plain(element.ty), Ty::Char) => {
                format!("ab_letters({block}, {count}, {});\n", label('y', name, ""))
            }
            true => format!("__anabranch_make_symbolic({block}, {count}, {});\n", label('y', name, "")),
            false => {
                let opening = mark('[', name, &format!("{}[]", self.unit.spell(element.ty)));
                opening + &self.elements(element, &count.to_string(), &block) + &mark(')', "", "")
            }
        };
        (block, start + &filling)
    }

    /// A value that has no neighbours.
    pub fn alone(&mut self, value: &Typed, at: &str, name: &str) -> String {
        self.group(&[(&Field { name: name.to_owned(), offset: 0, bits: None, value: value.clone() }, at.to_owned())])
    }

    fn value(&mut self, Typed { ty, shape }: &Typed, at: &str, name: &str) -> String {
        let (close, store) = (mark(')', "", ""), |pointer: &str| format!("*(void **)({at}) = (void *)({pointer});\n"));
        match shape {
            Shape::Small(most) => {
                format!("{}__anabranch_assume({} <= {most});\n", self.scalar(*ty, at, name), self.bits(*ty, at))
            }
            Shape::Zero => mark('{', name, &self.unit.spell(*ty)) + &close,
            Shape::Array(element, count) if self.is_bytes(element) => {
                format!(
                    "{}__anabranch_make_symbolic({at}, {count}, {});\n{close}",
                    mark('[', name, ""),
                    label('y', "", "")
                )
            }
            Shape::Array(element, count) => {
                mark('[', name, "") + &self.elements(element, &count.to_string(), at) + &close
            }
            Shape::Record(fields) => {
                let fields: Vec<_> = fields.iter().map(|it| (it, format!("{at} + {}", it.offset / 8))).collect();
                self.records.push(at.to_owned());
                let members = self.group(&fields);
                self.records.pop();
                mark('{', name, &self.unit.spell(*ty)) + &members + &close
            }
            Shape::Pointer { to, may_be_null } => {
                let id = self.unit.fresh();
                let is_there =
                    if *may_be_null { format!("ab_below(2, {})", label('#', name, "2")) } else { "1".into() };
                let start =
                    format!("ab_word ab_n{id} = {is_there};\nab_byte *ab_p{id} = ab_block({});\n", self.size(to.ty));
                let inner =
                    mark('*', name, &self.unit.spell(to.ty)) + &self.alone(to, &format!("ab_p{id}"), "") + &close;
                start + &inner + &store(&format!("__anabranch_select(ab_n{id}, ab_p{id}, 0)"))
            }
            Shape::Buffer(element, count) => {
                let (block, filling) = self.block(element, *count, name);
                filling + &store(&block)
            }
            Shape::Output(bytes) => {
                let of = self.unit.all.pointee(*ty).map(|to| self.unit.spell(to)).unwrap_or_default();
                mark('[', name, &format!("{of}[{bytes}]")) + &close + &store(&format!("ab_block({bytes})"))
            }
            Shape::Owner(levels) => {
                mark('=', name, &"^".repeat(*levels)) + &store(&self.records[self.records.len() - 1 - levels])
            }
            Shape::Null => mark('0', name, ""),
            Shape::Unknown => mark('=', name, "non-null") + &store("ab_unknown()"),
            Shape::Allocator => mark('=', name, "malloc") + &store("ab_allocate"),
            Shape::Callback(ty, result) => {
                let (stub, title) = self.callback(*ty, result.as_deref());
                mark('=', name, &title) + &store(&stub)
            }
            Shape::Standard(kind, element, most) => self.standard(*ty, *kind, element, *most, at, name),
            Shape::Object(index, calls) => {
                let (pointee, function) = (self.unit.all.pointee(*ty), self.unit.object(*index));
                let made = format!("{function}({calls}, 0)");
                let of = self.unit.spell(pointee.unwrap_or(*ty));
                let (placing, passed) = match pointee {
                    Some(_) => (store(&made), "this"),
                    // A parameter is passed from where it was made, since a class may know its own address.
                    None if at.starts_with("ab_a") && !at.contains(' ') => (format!("{at} = {made};\n"), "*this"),
                    None => (self.unit.move_to(at, *ty, &made), "*this"),
                };
                [mark('<', "", ""), mark('o', name, &of), placing, mark('=', "", passed), close, mark('>', "", "")]
                    .concat()
            }
            Shape::Receiver => {
                let all = self.unit.all;
                match all.pointee(*ty).map(|to| all.pointee(to).is_some()) {
                    Some(true) => mark('=', name, "&this") + &store("&ab_self"),
                    Some(false) => mark('=', name, "this") + &store("ab_self"),
                    None => format!("{}{at} = ab_self;\n", mark('=', name, "*this")),
                }
            }
            _ => self.scalar(*ty, at, name),
        }
    }

    /// Defines a function that returns any value. Returns its name, and what a test calls it.
    fn callback(&mut self, ty: TypeId, result: Option<&Typed>) -> (String, String) {
        let (stub, all) = (format!("ab_callback{}", self.unit.fresh()), self.unit.all);
        let mut names: Vec<_> = self.path.iter().filter(|it| !it.is_empty()).cloned().collect();
        names.dedup();
        let title = names.join("_");
        let Ty::Function { result: returned, parameters } = all.plain(ty) else { return (stub, title) };
        let list: Vec<_> =
            parameters.iter().enumerate().map(|(at, it)| format!("{} ab_{at}", self.unit.passed(*it))).collect();
        let (returned, list) =
            (self.unit.passed(*returned), if list.is_empty() { "void".into() } else { list.join(", ") });
        let body = result.map_or(String::new(), |result| {
            let making = Maker::new(self.unit).alone(result, "ab_it", &format!("{title}()"));
            format!("ab_byte *ab_it = ab_block({} + 16);\n{making}return *({returned} *)ab_it;\n", self.size(result.ty))
        });
        self.unit.define(format!("static {returned} {stub}({list})"), &body);
        self.unit.callbacks.push((title.clone(), ty));
        (stub, title)
    }

    fn standard(&mut self, ty: TypeId, kind: Standard, element: &Typed, most: usize, at: &str, name: &str) -> String {
        let (id, close) = (self.unit.fresh(), mark(')', "", ""));
        let (whole, of) = (self.unit.spell(ty), self.unit.spell(element.ty));
        let (block, count) = (format!("ab_p{id}"), format!("ab_n{id}"));
        let limit = |name| {
            format!("ab_word {count} = ab_below({}, {});\n", most + 1, label('#', name, &(most + 1).to_string()))
        };
        let room = format!("ab_byte *{block} = ab_block({most} * {} + 8);\n", self.size(element.ty));
        let exact = format!("({of} *)ab_keep(__anabranch_shrunk({block}, {count} * sizeof({of}))), {count}");
        let (filling, arguments) = match kind {
            Standard::Function => (self.alone(element, &block, name), format!("*({of} **){block}")),
            Standard::Array => {
                return mark('[', name, &whole) + &self.elements(element, &most.to_string(), at) + &close;
            }
            Standard::String | Standard::StringView => {
                let letters = format!("ab_letters({block}, {most}, {});\n", label('y', "", ""));
                let (start, fork) =
                    (mark('(', name, &whole) + &limit(""), format!("{count} = {};\n", self.count(count.clone())));
                (start + &letters + &close + &fork, exact)
            }
            _ => {
                // What is plain is made whole, so that the paths of all lengths have the same inputs and can merge.
                let made = if self.unit.all.has_pointers(element.ty) { count.clone() } else { most.to_string() };
                let elements = limit(name) + &mark('[', name, &whole) + &self.elements(element, &made, &block) + &close;
                match kind {
                    Standard::Span if made != count => {
                        (format!("{elements}{count} = {};\n", self.count(count.clone())), exact)
                    }
                    Standard::Span => (elements, format!("({of} *){block}, {count}")),
                    Standard::Optional => {
                        let value = format!(
                            "if ({count})\n(({whole} *)({at}))->emplace(static_cast<{of} &&>(*({of} *){block}));\n"
                        );
                        return format!("{room}{elements}new ({at}) {whole}();\n{value}");
                    }
                    _ => {
                        let moved = |place: &str| format!("std::make_move_iterator(({of} *){block}{place})");
                        (
                            format!("{elements}{count} = ab_split({count});\n"),
                            format!("{}, {}", moved(""), moved(&format!(" + {count}"))),
                        )
                    }
                }
            }
        };
        format!("{room}{filling}new ({at}) {whole}({arguments});\n")
    }
}
