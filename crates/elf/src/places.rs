//! Where the user's instructions come from: a line of source if the debug information has one, and otherwise their address.

use crate::module::Module;
use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian};
use anabranch_ir::build::Builder;
use anabranch_ir::names::demangle;
use anabranch_ir::{FileId, Listing, Location, LocationId, SourceFile};
use object::{Object, ObjectSection};
use rustc_hash::FxHashMap;

/// The sources there belong to a compiler or to a library that is installed.
const SYSTEM_FOLDERS: [&str; 6] = ["/usr/include/", "/usr/lib/", "/usr/src/", "/rustc/", "/rust/deps/", "/build/"];

type Lines<'d> = addr2line::Context<EndianSlice<'d, LittleEndian>>;

/// For one module.
pub struct Places<'d> {
    /// There are none unless the user's own source has some.
    lines: Option<Lines<'d>>,
    sources: FxHashMap<String, FileId>,
    own_file: FileId,
}

/// A library's own build leaves relative paths.
fn is_users(path: &str) -> bool {
    path.starts_with('/')
        && !SYSTEM_FOLDERS.iter().any(|it| path.starts_with(it))
        && !path.contains("/.cargo/registry/")
        && !path.contains("/rustlib/")
}

fn lines(bytes: &[u8]) -> Option<Lines<'_>> {
    let file = object::File::parse(bytes).ok()?;
    let section = |name| {
        file.section_by_name(name)
            .filter(|it| it.compressed_file_range().is_ok_and(|it| it.format == object::CompressionFormat::None))
    };
    let data = |name| EndianSlice::new(section(name).and_then(|it| it.data().ok()).unwrap_or_default(), LittleEndian);
    let lines = addr2line::Context::from_dwarf(Dwarf::load(|id| Ok::<_, ()>(data(id.name()))).ok()?).ok()?;
    let has_users = lines.find_location_range(0, u64::MAX).ok()?.any(|it| it.2.file.is_some_and(is_users));
    has_users.then_some(lines)
}

impl<'d> Places<'d> {
    pub fn new(b: &mut Builder, module: &Module<'d>) -> Self {
        let own_file =
            b.program.files.push(SourceFile { name: module.name.clone(), folder: String::new(), user: true });
        Self { lines: module.file.and_then(lines), sources: FxHashMap::default(), own_file }
    }

    /// The code of a module without lines.
    pub fn listing(&self, module: &Module) -> Option<(FileId, Listing)> {
        let code = module.segments.iter().filter(|it| it.is_code && self.lines.is_none());
        let (start, mut bytes) = (code.clone().map(|it| it.start).min()?, Vec::new());
        for segment in code {
            let offset = (segment.start - start) as usize;
            bytes.resize(bytes.len().max(offset + segment.bytes.len()), 0);
            bytes[offset..][..segment.bytes.len()].copy_from_slice(segment.bytes);
        }
        Some((self.own_file, Listing { start: (start - module.bias) as u32, bytes }))
    }

    /// With the calls that it was inlined at.
    fn source_location(&mut self, b: &mut Builder, module: &Module, address: u64) -> Option<LocationId> {
        let mut frames = self.lines.as_ref()?.find_frames(address - module.bias).skip_all_loads().ok()?;
        let frames: Vec<_> = std::iter::from_fn(|| frames.next().ok()?).collect();
        frames.into_iter().rev().fold(None, |inlined_at, frame| {
            let Some((path, place)) = frame.location.and_then(|it| Some((it.file?, it))) else { return inlined_at };
            let source = || SourceFile { name: path.into(), folder: String::new(), user: is_users(path) };
            let file = *self.sources.entry(path.into()).or_insert_with(|| b.program.files.push(source()));
            let name = frame.function.and_then(|it| Some(it.raw_name().ok()?.into_owned()));
            let name = name.map(|it| demangle(&it).unwrap_or(it));
            let function = b.text(name.as_deref().or(module.name_at(address)).unwrap_or_default());
            Some(b.location_id(Location {
                file,
                line: place.line.unwrap_or(0),
                column: place.column.unwrap_or(0),
                function,
                inlined_at,
            }))
        })
    }

    /// Makes an instruction the builder's location, and adds it to what the run covers. Without lines, a block stands for one.
    pub fn locate(&mut self, b: &mut Builder, module: &Module, address: u64, starts_block: bool) {
        if self.lines.is_none() {
            let (file, line, function) =
                (self.own_file, (address - module.bias) as u32, b.text(module.name_at(address).unwrap_or_default()));
            b.location = Some(b.program.locations.push(Location { file, line, column: 0, function, inlined_at: None }));
            b.run.user = true;
            return b.run.lines.extend(starts_block.then_some((file, line)));
        }
        b.location = self.source_location(b, module, address);
        let chain = std::iter::successors(b.location, |&it| b.program.locations[it].inlined_at)
            .map(|it| b.program.locations[it]);
        let own: Vec<_> = chain.filter(|it| b.program.files[it.file].user).map(|it| (it.file, it.line)).collect();
        b.run.user = !own.is_empty() || b.run.user && !starts_block;
        b.run.lines.extend(own.into_iter().filter(|it| it.1 != 0));
    }
}
