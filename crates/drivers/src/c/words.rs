//! What the names of functions, parameters and members suggest.

/// The words of a name in lower case, whether it joins them with underscores or with capitals.
pub fn words(name: &str) -> Vec<String> {
    let (mut words, mut was_lower) = (vec![String::new()], false);
    for letter in name.rsplit("::").next().unwrap_or_default().chars() {
        if !letter.is_alphabetic() || was_lower && letter.is_uppercase() {
            words.push(String::new());
        }
        was_lower = letter.is_lowercase();
        words
            .last_mut()
            .into_iter()
            .for_each(|word| word.extend(letter.to_lowercase().filter(|it| it.is_alphabetic())));
    }
    words.into_iter().filter(|word| !word.is_empty()).collect()
}

/// `list` has its words with blanks between them.
pub fn has(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| list.split(' ').any(|it| it == word))
}

pub const LENGTH: &str = "n nb sz cnt len length size count num used bytes nbytes nmemb avail argc";
pub const CAPACITY: &str = "cap capacity alloc allocated room reserved";
pub const POSITION: &str = "pos position offset off index idx cursor top at";
/// The two sides of a grid, and what else its size would depend on.
pub const SIDES: [&str; 2] = ["rows nrows height h", "cols ncols columns width w"];
pub const LAYOUT: &str = "stride pitch channels depth bpp";
pub const END: &str = "end last limit";
pub const OUTPUT: &str = "out output dst dest destination result res ret";
pub const CONTEXT: &str = "ctx context user userdata opaque arg cookie closure priv";
/// A link back to the structure that points to this one, and one into what a neighbour leads to.
pub const BACK: &str = "prev previous parent up owner";
pub const INNER: &str = "tail last cur current cursor rear back end";
pub const CONSTRUCTS: &str = "init initialize initialise new create make open alloc setup construct";
pub const DESTROYS: &str = "free destroy delete del close release dispose deinit fini cleanup end unref";
/// A function with such a name that returns its object's type returns the object, which may have moved.
pub const MOVES: &str = "push prepend insert cons append add remove delete reverse grow resize reserve cat";

pub fn is_count(name: &str) -> bool {
    has(name, LENGTH) || has(name, CAPACITY) || name.to_lowercase().ends_with("len")
}

/// Whether `count` names the pointer that it is about, as `name_len`, `namelen` and `nitems` do.
pub fn is_about(count: &str, pointer: &str) -> bool {
    let (count, pointer) = (count.to_lowercase(), pointer.to_lowercase());
    let stem = pointer.trim_end_matches(['s', '_']);
    stem.len() > 1 && count.contains(stem) && is_count(&count.replace(&pointer, "_").replace(stem, "_"))
}

/// In a pattern, `*` stands for any letters and `?` for one.
pub fn matches(pattern: &[u8], name: &[u8]) -> bool {
    let mut reached = vec![false; name.len() + 1];
    reached[0] = true;
    for &sign in pattern {
        let first = reached.iter().position(|&it| it).unwrap_or(usize::MAX);
        let step = |at: usize| at > 0 && reached[at - 1] && (sign == b'?' || sign == name[at - 1]);
        reached = (0..=name.len()).map(|at| if sign == b'*' { at >= first } else { step(at) }).collect();
    }
    reached[name.len()]
}
