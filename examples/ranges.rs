//! Parses a list of pages, as a print dialog takes it: `1-3,7` or `5-`.
// flags: --sym-stdin 3

use std::io::{self, Read};
use std::process::ExitCode;

const LAST_PAGE: u8 = 9;

fn page(text: &str) -> Result<u8, String> {
    match text.parse() {
        Ok(page @ 1..=LAST_PAGE) => Ok(page),
        _ => Err(String::from("there is no such page")),
    }
}

fn pages(list: &str) -> Result<Vec<u8>, String> {
    let mut pages = Vec::new();
    for item in list.split(',') {
        let (first, last) = match item.split_once('-') {
            Some((first, "")) => (page(first)?, LAST_PAGE),
            Some((first, last)) => (page(first)?, page(last)?),
            None => (page(item)?, page(item)?),
        };
        pages.reserve(usize::from(last - first) + 1); // BUG: panic
        pages.extend(first..=last);
    }
    Ok(pages)
}

fn main() -> ExitCode {
    let mut list = String::new();
    let read = io::stdin().read_to_string(&mut list).map_err(|_| String::from("the list is not UTF-8"));
    match read.and_then(|_| pages(list.trim_end_matches('\n'))) {
        Ok(pages) => println!("printing {} pages", pages.len()),
        Err(message) => {
            eprintln!("{message}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
