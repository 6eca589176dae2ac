//! Writes the code that reports a value after the call. It follows the types and not the shapes, since the function may
//! have linked its arguments anew.

use super::program::{Unit, literal};
use super::spelling::Standard;
use crate::Notation;
use crate::declarations::{Record, Ty, TypeId};

/// The most elements that are shown of an array or a container, and behind a pointer that is no parameter.
const ELEMENTS: usize = 1024;
const INNER_ELEMENTS: usize = 16;
/// It stands before the name of a member that an exported test cannot read.
pub const PRIVATE: &str = "private ";

impl Unit<'_> {
    /// The name of a function that takes an address, the name of the part and how many more pointers to follow.
    pub fn shower(&mut self, ty: TypeId) -> String {
        let ty = self.all.plain_id(ty);
        let function = format!("ab_show{}", ty.0);
        if self.shown.insert(ty) {
            let body = self.showing(ty);
            self.define(
                format!("static void {function}(const ab_byte *ab_at, const char *ab_name, int ab_depth)"),
                &body,
            );
        }
        function
    }

    /// Shows what the pointer at `ab_at` leads to, where that can be so many elements.
    pub fn show_run(&mut self, to: TypeId, most: usize) -> String {
        let (all, of) = (self.all, literal(&self.spell(to)));
        let is_closed =
            all.size(to) == 0 || all.record(to).is_some_and(|it| it.is_system && self.standard(to).is_none());
        let content = if all.is_byte(to) || most > INNER_ELEMENTS && matches!(all.plain(to), Ty::Void) {
            format!("ab_run('y', \"\", ab_to, {most});")
        } else if is_closed {
            return "ab_follow(ab_at, ab_name, 0);\n".to_owned();
        } else {
            let (element, show) = (format!("ab_to + ab_i * {}", all.size(to)), self.shower(to));
            format!(
                "for (ab_word ab_i = 0; ab_i < {most} && ab_is_readable({element}); ab_i++)\n{show}({element}, \"\", ab_depth - 1);"
            )
        };
        format!(
            "const ab_byte *ab_to = ab_follow(ab_at, ab_name, ab_depth > 0);\nif (ab_to) {{\nab_tag('*', ab_name, {of});\n{content}\nab_tag(')', \"\", \"\");\n}}\n"
        )
    }

    fn standard(&self, ty: TypeId) -> Option<(Standard, TypeId)> {
        self.all.standard(ty).filter(|(kind, _)| self.notation == Notation::Cxx && *kind != Standard::Function)
    }

    fn showing(&mut self, ty: TypeId) -> String {
        let (all, whole) = (self.all, self.spell(ty));
        let within = |tag: char, of: &str, parts: String| {
            format!("ab_tag('{tag}', ab_name, {});\n{parts}ab_tag(')', \"\", \"\");\n", literal(of))
        };
        let each = |count: &str, line: String| {
            format!("for (ab_word ab_i = 0; ab_i < {count} && ab_i < {ELEMENTS}; ab_i++) {{\n{line}\n}}\n")
        };
        if let Some((kind, element)) = self.standard(ty) {
            let (show, of) = (self.shower(element), self.all.spell(self.notation, element));
            let part = |value: &str| {
                format!(
                    "{of} const &ab_part = {value};\n{show}((const ab_byte *)__builtin_addressof(ab_part), \"\", ab_depth);"
                )
            };
            let content = match kind {
                Standard::String | Standard::StringView => {
                    within('(', &whole, "ab_note('s', \"\", \"\", ab_it.data(), ab_it.size());\n".into())
                }
                Standard::Optional => within('[', &whole, each("ab_it.has_value()", part("*ab_it"))),
                _ => within('[', &whole, each("ab_it.size()", part("ab_it[ab_i]"))),
            };
            return format!("const auto &ab_it = *(const {whole} *)ab_at;\n{content}");
        }
        match all.plain(ty) {
            Ty::Bool | Ty::Char | Ty::Int { .. } | Ty::Float { .. } | Ty::Enum { .. } => {
                let (tag, of) = all.leaf(self.notation, ty);
                format!("ab_leaf('{tag}', ab_name, {}, ab_at, {});\n", literal(&of), all.size(ty))
            }
            Ty::Array(element, count) if all.is_byte(*element) => {
                within('[', "", format!("ab_run('y', \"\", ab_at, {count});\n"))
            }
            Ty::Array(element, count) => {
                let line = format!("{}(ab_at + ab_i * {}, \"\", ab_depth);", self.shower(*element), all.size(*element));
                within('[', "", each(&count.to_string(), line))
            }
            Ty::Pointer(to) if matches!(all.plain(*to), Ty::Char) => {
                "ab_word ab_before = ab_visit_count;\nconst ab_byte *ab_to = ab_follow(ab_at, ab_name, 1);\n\
                 if (ab_to)\nab_run('s', ab_name, ab_to, AB_LONGEST);\nab_visit_count = ab_before;\n"
                    .into()
            }
            Ty::Pointer(to) => self.show_run(*to, if all.has_pointers(*to) { 1 } else { INNER_ELEMENTS }),
            Ty::Record(record)
                if !(record.is_union && all.has_pointers(ty)
                    || record.is_system && !whole.starts_with("std::pair")) =>
            {
                within('{', &whole, self.show_members(record))
            }
            _ => "ab_tag('_', ab_name, \"\");\n".to_owned(),
        }
    }

    fn show_members(&mut self, record: &Record) -> String {
        let (all, mut code) = (self.all, String::new());
        let widest = record.members.iter().rev().max_by_key(|it| all.size(it.ty)).map(std::ptr::from_ref);
        for member in record.members.iter().filter(|&it| !record.is_union || widest == Some(std::ptr::from_ref(it))) {
            let name = literal(&format!("{}{}", if member.is_public { "" } else { PRIVATE }, member.name));
            let (tag, of) = all.leaf(self.notation, member.ty);
            code += &match member.bits {
                Some(_) if member.name.is_empty() => continue,
                Some(width) => {
                    let (offset, is_signed) = (member.offset, u8::from(all.is_signed(member.ty)));
                    format!(
                        "ab_bits('{tag}', {name}, {}, ab_at, {offset}, {}, {is_signed});\n",
                        literal(&of),
                        width.clamp(1, 64)
                    )
                }
                None => format!("{}(ab_at + {}, {name}, ab_depth);\n", self.shower(member.ty), member.offset / 8),
            };
        }
        code
    }
}
