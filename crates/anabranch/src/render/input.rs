//! A test's input, in the form that the user would type.
//!
//! An input is bytes with no type, so its form is a guess from its size and content. Every form is exact.

use anabranch_replay::Origin;
use anabranch_results::quote::{c_string, is_printable, printf_command, shell_word};
use anabranch_results::{Input, Run, Test};

/// Tells the inputs of one run's tests.
pub struct Inputs<'a> {
    run: &'a Run,
    pub origin: Option<Origin>,
}

impl<'a> Inputs<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self { run, origin: serde_json::from_value(run.origin.clone()).ok() }
    }

    /// One entry for the command line if the test has one, one for the call of the function under test, and one for
    /// each other symbolic object. An object of more than `longest` bytes is cut short.
    pub fn describe(&self, test: &Test, longest: usize) -> Vec<String> {
        describe(self.run, self.origin.as_ref(), test, longest)
    }

    /// The same, and then all else that the test needs in order to repeat.
    pub fn with_world(&self, test: &Test, longest: usize) -> Vec<String> {
        let (facts, steps) =
            (super::world::describe(&test.world, longest), super::world::schedule(&test.world.schedule));
        [self.describe(test, longest), facts, steps].concat()
    }

    /// What the call has left in the arguments that it can write through.
    pub fn written(&self, test: &Test) -> Vec<String> {
        match self.origin.as_ref().map(|origin| (origin, &origin.script)) {
            Some((_, Some(script))) => {
                test.observed.iter().map(|it| format!("{} = {}", it.name, script.language.shown(&it.value))).collect()
            }
            Some((origin, None)) => origin.sources.harness.written(test),
            None => Vec::new(),
        }
    }
}

fn describe(run: &Run, origin: Option<&Origin>, test: &Test, longest: usize) -> Vec<String> {
    let is_plain = test.args.is_empty() && test.stdin.is_empty() && test.files.is_empty();
    // A byte takes up to four characters.
    let cut = |call: String| match call.char_indices().nth(longest.saturating_mul(4)) {
        Some((end, _)) => format!("{}...", &call[..end]),
        None => call,
    };
    if let Some(script) = origin.and_then(|origin| origin.script.as_ref()) {
        let (values, program) = (script.describe(test), script.command(&run.folder));
        let command = (!is_plain || values.is_empty()).then(|| command(run, &program, test, longest));
        return command.into_iter().chain(values.into_iter().map(cut)).collect();
    }
    let (call, others) = origin.and_then(|origin| origin.sources_of(test).harness.call(test)).unzip();
    let objects = objects(others.as_ref().unwrap_or(&test.inputs), longest);
    let program = shell_word(format!("./{}", run.name).as_bytes());
    let command =
        (!is_plain || test.inputs.is_empty() && call.is_none()).then(|| command(run, &program, test, longest));
    command.into_iter().chain(call.into_iter().flatten().map(cut)).chain(objects).collect()
}

/// Two kinds of input tell their type by their names: the strings of a Rust harness, and SV-COMP's floats.
fn objects(inputs: &[Input], longest: usize) -> Vec<String> {
    let is_length_of = |length: usize, of: usize| {
        inputs.get(length).zip(inputs.get(of)).is_some_and(|(a, b)| a.name.strip_suffix(".len()") == Some(&b.name))
    };
    let spell = |(at, input): (usize, &Input)| {
        let text = match (input.name.as_str(), input.bytes()) {
            ("nondet_float", bytes @ [_, _, _, _]) => format!("{:?}", f32::from_bits(unsigned(bytes) as u32)),
            ("nondet_double", bytes) if bytes.len() == 8 => format!("{:?}", f64::from_bits(unsigned(bytes))),
            (_, bytes) => shorten(bytes, longest, if is_length_of(at.wrapping_sub(1), at) { c_string } else { value }),
        };
        format!("{} = {text}", input.name.escape_debug())
    };
    inputs.iter().enumerate().filter(|&(at, _)| !is_length_of(at, at + 1)).map(spell).collect()
}

fn shorten(bytes: &[u8], longest: usize, spell: fn(&[u8]) -> String) -> String {
    match bytes.len() > longest {
        true => format!("{}... ({} bytes)", spell(&bytes[..longest]), bytes.len()),
        false => spell(bytes),
    }
}

fn command(run: &Run, program: &str, test: &Test, longest: usize) -> String {
    let write = |bytes| shorten(bytes, longest, printf_command);
    let mut words = Vec::new();
    words.extend(test.files.iter().map(|(name, bytes)| format!("{} > {};", write(bytes), shell_word(name.as_bytes()))));
    words.extend((!test.stdin.is_empty()).then(|| format!("{} |", write(&test.stdin))));
    words.extend((!run.environment.is_empty()).then(|| "env".to_owned()));
    words.extend(run.environment.iter().map(|setting| shell_word(setting)));
    words.push(program.to_owned());
    words.extend(test.args.iter().map(|argument| shorten(argument, longest, shell_word)));
    words.join(" ")
}

fn value(bytes: &[u8]) -> String {
    let text = bytes.iter().take_while(|&&byte| is_printable(byte) || b"\t\n".contains(&byte)).count();
    match *bytes {
        [byte] if is_printable(byte) => format!("{byte} ({:?})", char::from(byte)),
        [byte] if byte >= 128 => format!("{byte} (signed: {})", byte as i8),
        [_, _] if text == 2 => format!("{} (as text: {})", signed(bytes), c_string(bytes)),
        [_, _, _, _] if text >= 3 => format!("{} (as an int: {})", c_string(bytes), signed(bytes)),
        _ if matches!(bytes.len(), 1 | 2 | 4 | 8) && text < 4 => number(bytes),
        _ if bytes.len().is_multiple_of(4) && looks_binary(bytes) => {
            let words: Vec<_> = bytes.chunks(4).map(|word| signed(word).to_string()).collect();
            format!("{} (as ints: {{{}}})", c_string(bytes), words.join(", "))
        }
        _ => c_string(bytes),
    }
}

fn looks_binary(bytes: &[u8]) -> bool {
    let printable = bytes.iter().filter(|&&byte| is_printable(byte)).count();
    2 * printable < bytes.iter().filter(|&&byte| byte != 0).count()
}

fn unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}

fn signed(bytes: &[u8]) -> i64 {
    let spare = 64 - 8 * bytes.len();
    (unsigned(bytes) << spare) as i64 >> spare
}

fn number(bytes: &[u8]) -> String {
    let (bits, integer) = (unsigned(bytes), signed(bytes));
    if (0..1 << 16).contains(&integer) {
        return integer.to_string();
    }
    let ordinary = |float: f64| (1e-9..1e12).contains(&float.abs()) || float.is_infinite();
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    // Small negative integers and the greatest positive ones are NaNs too.
    let is_common_integer = integer.unsigned_abs() < 1 << 20 || bits.count_ones() as usize >= 8 * bytes.len() - 8;
    let float = match bytes.len() {
        _ if is_common_integer => String::new(),
        4 if ordinary(single.into()) || single.is_nan() => format!(", as a float: {single:?}"),
        8 if ordinary(double) || double.is_nan() => format!(", as a double: {double:?}"),
        _ => String::new(),
    };
    format!("{integer} ({bits:#x}{float})")
}

#[cfg(test)]
mod tests {
    use super::*;
    use anabranch_results::Outcome;

    #[test]
    fn values_take_their_likely_form() {
        let cases: [(&[u8], &str); 12] = [
            (b"", r#""""#),
            (b"y", "121 ('y')"),
            (b"\xff", "255 (signed: -1)"),
            (&31337i32.to_le_bytes(), "31337"),
            (&(-1i32).to_le_bytes(), "-1 (0xffffffff)"),
            (&i32::MAX.to_le_bytes(), "2147483647 (0x7fffffff)"),
            (&1.5f32.to_le_bytes(), "1069547520 (0x3fc00000, as a float: 1.5)"),
            (&f64::NAN.to_le_bytes(), "9221120237041090560 (0x7ff8000000000000, as a double: NaN)"),
            (b"1/0\0", r#""1/0\0" (as an int: 3157809)"#),
            (b"aaaaaa\0\0", r#""aaaaaa\0\0""#),
            (b"-42!\x80", r#""-42!\x80""#),
            (b"\x01\0\0\0\x02\0\0\0\0\0\0\0", r#""\x01\0\0\0\x02\0\0\0\0\0\0\0" (as ints: {1, 2, 0})"#),
        ];
        for (bytes, expected) in cases {
            assert_eq!(value(bytes), expected);
        }
    }

    #[test]
    fn some_names_tell_the_type() {
        let inputs = [Input::new("s.len()", [2]), Input::new("s", "é"), Input::new("nondet_float", 2f32.to_le_bytes())];
        assert_eq!(objects(&inputs, 9), [r#"s = "\xc3\xa9""#, "nondet_float = 2.0"]);
    }

    #[test]
    fn a_command_line_has_files_stdin_environment_and_arguments() {
        let run = Run { name: "tool".into(), environment: vec![b"A=b c".to_vec()], ..Run::default() };
        let test = Test {
            id: 1,
            inputs: vec![Input::new("key", b"0123456789")],
            args: vec![b"-w".to_vec(), Vec::new(), vec![1]],
            stdin: b"x\n".to_vec(),
            files: [("A".to_owned(), vec![0, 200])].into(),
            stdout: Vec::new(),
            outcome: Outcome::Exit(0),
            ..Test::default()
        };
        let command = r"printf '\0\310' > A; printf 'x\n' | env 'A=b c' ./tool -w '' $'\x01'";
        assert_eq!(describe(&run, None, &test, 5), [command, r#"key = "01234"... (10 bytes)"#]);
    }
}
