//! A whole program: the executable, its loader and its libraries, each lifted for the address at which it will be mapped.

use crate::dependencies::{SYSTEM_LIBRARIES, libraries, search_path};
use crate::frame::Runtime;
use crate::identify::{self, File, dynamic_texts, loaded};
use crate::module::Module;
use crate::translation::{Translation, declare, define};
use crate::{Error, Result, stubs, tables};
use anabranch_ir::build::Builder;
use anabranch_ir::{self as ir, Executable, FuncId, MachineCode, Program, References};
use anabranch_memory::address::{PAGE, Window};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian as LE, Object, ObjectSymbol, elf};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A function of the runtime's C whose name starts with this takes the place of glibc's function with the rest of its name.
const REPLACEMENT: &str = "__anabranch_for_";
const FLAG_READERS: [&str; 4] = ["fetestexcept", "fegetexceptflag", "fegetenv", "feholdexcept"];
/// In MiB, for one file as it is loaded. A program at a fixed address must end below it.
const LARGEST: u64 = 4096;
const MOST_MODULES: usize = 500;

/// Where a file is mapped, and by how much that is above the addresses in it.
fn place(number: usize, file: &File) -> Result<(ir::Module, u64)> {
    let first = loaded(file).map(|it| it.p_vaddr(LE)).min().unwrap_or(0) / PAGE * PAGE;
    let end = loaded(file).map(|it| it.p_vaddr(LE) + it.p_memsz(LE)).max().unwrap_or(0).next_multiple_of(PAGE);
    if end > LARGEST << 20 || number > MOST_MODULES {
        return Err(Error::TooLarge(LARGEST));
    }
    let start = if file.elf_header().e_type(LE) == elf::ET_EXEC {
        first
    } else {
        Window::module_start(number as u32, end) + first
    };
    let (file_size, digest) = (file.data().len() as u64, ir::Module::digest(file.data()));
    Ok((ir::Module { start, size: end - first, file_size, digest }, start - first))
}

/// The addresses of the functions that a file defines, each with whether it only chooses among several variants.
fn definitions<'d>(file: &File<'d>, bias: u64) -> impl Iterator<Item = (&'d str, u64, bool)> {
    let kind = |it: &object::read::elf::ElfSymbol64<LE>| it.elf_symbol().st_type();
    let functions = file
        .dynamic_symbols()
        .chain(file.symbols())
        .filter(move |it| !it.is_undefined() && matches!(kind(it), elf::STT_FUNC | elf::STT_GNU_IFUNC));
    functions
        .filter_map(move |it| Some((it.name().ok()?, bias.wrapping_add(it.address()), kind(&it) == elf::STT_GNU_IFUNC)))
}

/// The functions that a resolver chooses among.
fn variants(module: &Module, resolver: u64) -> Vec<u64> {
    let end = module.extent_at(resolver).map_or(resolver, |it| it.1.end);
    let all = std::iter::successors(module.instruction_at(resolver), |last| module.instruction_at(last.next_ip()));
    all.take_while(|it| it.ip() < end)
        .filter_map(|it| tables::address_taken(&it))
        .filter(|&it| module.is_code(it))
        .collect()
}

/// Returns whether `malloc` is among the functions that were replaced.
fn replace_in(translation: &mut Translation, (module, file): (&Module, &File), own: &BTreeMap<String, FuncId>) -> bool {
    let (runtime, mut has_malloc) = (translation.runtime, false);
    let errno = definitions(file, module.bias).find(|it| it.0 == "__errno_location").map_or(0, |it| it.1);
    for (name, address, is_resolver) in definitions(file, module.bias) {
        let Some(&replacement) = own.get(&format!("{REPLACEMENT}{name}")) else { continue };
        let function = declare(runtime.code, name, MachineCode::signature());
        stubs::replacement(runtime, replacement, errno);
        define(runtime.code, function);
        let addresses = if is_resolver { variants(module, address) } else { vec![address] };
        addresses.into_iter().for_each(|it| translation.replace(it, function));
        has_malloc |= name == "malloc";
    }
    has_malloc
}

/// Adds a program to the translation of the runtime's C. `name` is what places in it are called, and `path` is absolute.
pub fn lift_executable(runtime: Program, name: &str, path: &Path, bytes: &[u8]) -> Result<Program> {
    let mut all = vec![(path.to_owned(), bytes.to_vec())];
    all.extend(libraries(path, bytes, |_| true)?);
    let files = all.iter().map(|(path, bytes)| identify::parse(path, bytes)).collect::<Result<Vec<_>>>()?;
    let placed = files.iter().enumerate().map(|(number, file)| place(number, file)).collect::<Result<Vec<_>>>()?;
    let is_static = files.len() == 1;
    let is_glibc = |file: &File| is_static || dynamic_texts(file, elf::DT_SONAME) == ["libc.so.6"];
    let module = |(number, file): (usize, &File<'_>)| {
        let path = &all[number].0;
        let is_user = number == 0 || !SYSTEM_LIBRARIES.iter().any(|it| path.starts_with(it));
        let name = if number == 0 {
            name.to_owned()
        } else {
            path.file_name().unwrap_or_default().to_string_lossy().into_owned()
        };
        let has_libc = is_glibc(file) || number == 1;
        Module {
            is_user,
            has_libc,
            may_read_float_flags: is_user,
            ..Module::linked(name, &files[number], placed[number].1)
        }
    };
    let modules: Vec<_> = files.iter().enumerate().map(module).collect();

    let own: BTreeMap<_, _> = runtime.functions.iter().map(|(id, it)| (runtime.texts[it.name].clone(), id)).collect();
    let (builder, references) = (RefCell::new(Builder::extending(runtime)), References::new());
    let mut translation = Translation::new(&builder, &modules, &references, own["__anabranch_machine_system_call"]);
    type Stub = fn(Runtime);
    let stubs: [(&str, Stub); 3] =
        [("call", stubs::call), ("jump", stubs::jump), ("register_file", stubs::register_file)];
    for (name, write) in stubs {
        write(translation.runtime);
        define(translation.runtime.code, own[&format!("__anabranch_machine_{name}")]);
    }
    let mut checks_heap = false;
    for glibc in modules.iter().zip(&files).filter(|it| is_glibc(it.1)) {
        checks_heap = replace_in(&mut translation, glibc, &own);
    }
    checks_heap &= is_static || !files[0].dynamic_symbols().any(|it| it.is_definition() && it.name() == Ok("malloc"));
    translation.prologue = Some((modules[0].bias.wrapping_add(files[0].entry()), own["__anabranch_machine_started"]));

    // All of the user's code counts for coverage. Of a library, only what something refers to is lifted.
    let imported: BTreeSet<&str> = modules.iter().flat_map(|it| it.imported.values().map(String::as_str)).collect();
    translation.reads_float_flags = modules
        .iter()
        .filter(|it| it.is_user)
        .flat_map(|it| it.imported.values())
        .any(|it| FLAG_READERS.contains(&&**it));
    for (module, file) in modules.iter().zip(&files) {
        let is_needed = |name| {
            module.is_user || imported.contains(name) || ["__errno_location", "__libc_early_init"].contains(&name)
        };
        let named = definitions(file, module.bias).filter(|it| is_needed(it.0)).map(|it| it.1);
        let pointed_to = module.pointed_to.iter().copied().filter(|&it| module.may_be_start(it));
        for address in named.chain(pointed_to).chain(module.extents.keys().copied().filter(|_| module.is_user)) {
            translation.function_at(address);
        }
    }
    translation.lift();

    let mut views: Vec<_> = SYSTEM_LIBRARIES.iter().filter(|_| !is_static).map(|&it| it.to_owned()).collect();
    for place in all.iter().flat_map(|(path, bytes)| search_path(path, bytes)).filter_map(|it| it.canonicalize().ok()) {
        views.extend(
            Some(place.to_string_lossy().into_owned()).filter(|_| !views.iter().any(|it| place.starts_with(it))),
        );
    }
    let (path, modules) = (path.to_string_lossy().into_owned(), placed.iter().map(|it| it.0).collect());
    let machine_code = translation
        .finish(BTreeMap::new(), Some(Executable { path, bytes: bytes.to_vec(), views, modules, checks_heap }));
    Ok(Program { machine_code: Some(machine_code), ..builder.take().program })
}
