//! What the unwinder's tables tell, also in a stripped file: where each function lies, and where exceptions land in it.

use crate::identify::File;
use crate::module::Extent;
use addr2line::gimli::{self, BaseAddresses, CieOrFde, EhFrame, EndianSlice, LittleEndian, Reader, UnwindSection};
use object::{Object, ObjectSection};
use std::collections::BTreeMap;

/// The offsets of the landing pads in a function's table of call sites.
fn landing_pads(table: &[u8]) -> Option<Vec<u64>> {
    let mut table = EndianSlice::new(table, LittleEndian);
    let (omitted, mut pads) = (gimli::DW_EH_PE_omit.0, Vec::new());
    (table.read_u8().ok()? == omitted).then_some(())?;
    if table.read_u8().ok()? != omitted {
        table.read_uleb128().ok()?;
    }
    let (encoding, length) = (table.read_u8().ok()?, table.read_uleb128().ok()?);
    let mut sites = table.split(length as usize).ok()?;
    while !sites.is_empty() {
        let mut field = || {
            if encoding == gimli::DW_EH_PE_uleb128.0 { sites.read_uleb128() } else { sites.read_u32().map(u64::from) }
                .ok()
        };
        let (_start, _length, pad) = (field()?, field()?, field()?);
        pads.extend(Some(pad).filter(|&pad| pad != 0));
        sites.read_uleb128().ok()?;
    }
    Some(pads)
}

pub fn extents(file: &File, bias: u64) -> BTreeMap<u64, Extent> {
    let section =
        |name| file.section_by_name(name).and_then(|it| Some((it.address(), it.data().ok()?))).unwrap_or_default();
    let ((address, frames), (tables_address, tables)) = (section(".eh_frame"), section(".gcc_except_table"));
    let (frames, bases) = (EhFrame::new(frames, LittleEndian), BaseAddresses::default().set_eh_frame(address));
    let (mut entries, mut extents) = (frames.entries(&bases), BTreeMap::new());
    while let Ok(Some(entry)) = entries.next() {
        let CieOrFde::Fde(entry) = entry else { continue };
        let Ok(entry) = entry.parse(EhFrame::cie_from_offset) else { continue };
        let start = bias.wrapping_add(entry.initial_address());
        let table = entry.lsda().and_then(|it| tables.get(it.direct().ok()?.checked_sub(tables_address)? as usize..));
        let landing_pads =
            table.and_then(landing_pads).into_iter().flatten().map(|pad| start.wrapping_add(pad)).collect();
        extents.insert(start, Extent { end: start.saturating_add(entry.len()), landing_pads });
    }
    extents
}
