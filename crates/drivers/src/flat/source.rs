//! Writes the C that makes the arguments of a call, and makes the call.

use super::{
    CALLEE, Call, FUZZ_SET_UP,
    parameters::{self, Argument, ArgumentKind},
    types::{Part, Type},
    values::RAW_NAME,
};

pub const PRELUDE: &str = include_str!("driver.h");
pub const FUZZ_RULES: &str = include_str!("fuzz_rules.h");

/// What must stand before the statements of any call.
pub fn prelude() -> String {
    format!("#define RAW_NAME \"{RAW_NAME}\"\n{PRELUDE}")
}

/// The whole harness of a fuzz target.
pub fn of_fuzz_target(call: &Call) -> String {
    format!("{}{FUZZ_RULES}int main(int argc, char **argv) {{\n{}return 0;\n}}\n", prelude(), statements(call, CALLEE))
}

/// They leave the result in the variable `result`, and each pointer in `blockN`, where N is its position.
pub fn statements(call: &Call, callee: &str) -> String {
    let (mut globals, mut body, mut types, mut values) = (String::new(), String::new(), Vec::new(), Vec::new());
    if call.sets_up {
        globals += &format!("int {FUZZ_SET_UP}(int *, char ***);\n");
        body += &format!("{FUZZ_SET_UP}(&argc, &argv);\n");
    }
    for (at, Argument { ty, kind, .. }) in call.arguments.iter().enumerate() {
        let (size, leader) = (ty.size(), parameters::leader(&call.arguments, at));
        if let Some(most) = kind.most().filter(|_| leader == at) {
            let longest = parameters::longest(&call.arguments, at);
            body += &format!("word count{at} = choose({most}, {longest}, {size});\n");
        }
        // The harness keeps each block within reach, so that none is a leak, and the function may free it.
        let mut block = |maker: String| {
            globals += &format!("static byte *volatile block{at};\n");
            body += &format!("block{at} = {maker};\n");
            ("void *".to_owned(), format!("block{at}"))
        };
        let mut array = |count: String| {
            let passed = block(format!("malloc({size} * {count})"));
            (passed, fill(ty, &format!("block{at}"), &count))
        };
        let ((declared, value), filling) = match *kind {
            ArgumentKind::Null => (("void *".into(), "0".into()), String::new()),
            ArgumentKind::Length => ((spell(ty), format!("count{leader}")), String::new()),
            ArgumentKind::Object => array("1".into()),
            ArgumentKind::Buffer(count) => array(count.to_string()),
            ArgumentKind::Slice { .. } => array(format!("count{leader}")),
            ArgumentKind::Text { ascii, .. } => {
                (block(format!("text(count{leader}, {})", if ascii { 127 } else { 255 })), String::new())
            }
            ArgumentKind::Value => {
                let declared = variable(ty, &format!("value{at}"), &mut globals);
                ((declared, format!("value{at}")), fill(ty, &format!("(byte *)&value{at}"), "1"))
            }
        };
        body += &filling;
        types.push(declared);
        values.push(value);
    }

    let invocation = format!("{callee}({})", values.join(", "));
    let returned = match &call.result {
        None => {
            body += &format!("enter_target(block0, count0);\n{invocation};\nleave_target(block0, count0, {CALLEE});\n");
            "int".to_owned()
        }
        Some(Type::Void) => {
            body += &format!("{invocation};\n");
            "void".to_owned()
        }
        Some(ty) => {
            body += &format!("result = {invocation};\n");
            variable(ty, "result", &mut globals)
        }
    };
    let types = if types.is_empty() { "void".to_owned() } else { types.join(", ") };
    format!("{globals}{returned} {callee}({types});\n{body}")
}

/// Defines a variable, and returns the type that it is passed as.
fn variable(ty: &Type, name: &str, globals: &mut String) -> String {
    *globals += &format!("typedef {} {name}_type;\nstatic {name}_type {name};\n", spell(ty));
    if *ty == Type::Extended { "long double".to_owned() } else { format!("{name}_type") }
}

/// Statements that make `count` values at `address` symbolic, with zeros as padding and no invalid value in them.
fn fill(ty: &Type, address: &str, count: &str) -> String {
    let (size, scalars) = (ty.size(), ty.whole().scalars(false));
    let mut used = vec![0_u8; size];
    for bit in scalars.iter().flat_map(|part| part.offset..part.offset + part.width).filter(|bit| bit / 8 < size) {
        used[bit / 8] |= 1 << (bit % 8);
    }
    let padding = used.iter().enumerate().filter(|&(_, &mask)| mask != u8::MAX);
    let mut each: String = padding.map(|(index, mask)| format!("object[{index}] &= {mask};\n")).collect();
    each.extend(scalars.into_iter().filter_map(validity));
    let filling = format!("fill({address}, {size} * {count});\n");
    if each.is_empty() {
        return filling;
    }
    format!("{filling}for (word i = 0; i < {count}; i++) {{\nbyte *object = {address} + i * {size};\n{each}}}\n")
}

fn validity(Part { ty, offset, width }: Part) -> Option<String> {
    let mask = u64::MAX >> (64 - width.clamp(1, 64));
    let condition = match ty {
        Type::Bool { .. } => "bits <= 1".to_owned(),
        Type::Enum { names, .. } if !names.is_empty() && width <= 64 => names
            .iter()
            .map(|&(_, value)| format!("(bits == {}ul)", value as u64 & mask))
            .collect::<Vec<_>>()
            .join(" | "),
        _ => return None,
    };
    Some(format!("{{ word bits = field(object, {offset}, {width}); __anabranch_assume({condition}); }}\n"))
}

/// A C type that is passed as `ty` is, and is no smaller.
pub fn spell(ty: &Type) -> String {
    let integer = match ty.size() {
        1 => "char",
        2 => "short",
        4 => "int",
        16 => "__int128",
        _ => "long",
    };
    match ty {
        Type::Bool { size: 1 } => "_Bool".to_owned(),
        Type::Float { size: 4 } => "float".to_owned(),
        Type::Float { .. } | Type::Extended => "double".to_owned(),
        Type::Pointer(_) => "void *".to_owned(),
        Type::Record { .. } => stand_in(ty),
        _ => format!("{} {integer}", if ty.is_signed() { "signed" } else { "unsigned" }),
    }
}

/// The x86-64 ABI passes a record in memory if it has more than 16 bytes or a misaligned member. Otherwise each half
/// goes in a register: a vector register if it holds only floats.
fn stand_in(record: &Type) -> String {
    let (size, scalars) = (record.size(), record.whole().scalars(true));
    let is_misaligned = |part: &Part| part.width == 8 * part.ty.size() && !part.offset.is_multiple_of(part.width);
    if scalars.iter().any(is_misaligned) {
        return format!("struct __attribute__((packed)) {{ byte a; short b; byte c[{}]; }}", size.saturating_sub(3));
    }
    let alignment = scalars.iter().map(|part| part.ty.size()).max().unwrap_or(1);
    let aligned = format!("struct __attribute__((aligned({alignment})))");
    if size > 16 {
        return format!("{aligned} {{ byte a[{size}]; }}");
    }
    let half = |start: usize| {
        let inside: Vec<_> = scalars.iter().filter(|part| part.bytes().any(|at| at / 8 == start / 8)).collect();
        match inside.iter().all(|part| matches!(part.ty, Type::Float { .. })) {
            false => format!("byte a{start}[{}];", (size - start).min(8)),
            true if inside.is_empty() => "long : 64;".to_owned(),
            true if inside.iter().any(|part| part.width == 64) => format!("double a{start};"),
            true if inside.iter().any(|part| part.offset % 64 != 0) => format!("float a{start}, b{start};"),
            true => format!("float a{start};"),
        }
    };
    format!("{aligned} {{ {} }}", (0..size).step_by(8).map(half).collect::<String>())
}
