//! Conversions between integers, singles and doubles.

use super::*;

impl<'b> Lifter<'b> {
    pub(super) fn conversion(&mut self) -> Option<()> {
        use Mnemonic::*;
        let mnemonic = self.mnemonic();
        let truncates = matches!(mnemonic, Cvttss2si | Cvttsd2si | Cvttps2dq | Cvttpd2dq | Cvttps2pi | Cvttpd2pi);
        let to_int = |it: Term<'b>, bits| if truncates { it.float_to_int(bits) } else { it.round_to_int(bits) };
        let first = |this: &mut Self, count: usize, bits: u8| this.lanes(1, bits).into_iter().take(count);
        let lanes: Vec<_> = match mnemonic {
            Cvtss2si | Cvttss2si | Cvtsd2si | Cvttsd2si => {
                let value = to_int(
                    self.scalar(1, if matches!(mnemonic, Cvtss2si | Cvttss2si) { 32 } else { 64 }),
                    self.width(0),
                );
                self.write(0, value);
                return Some(());
            }
            Cvtsi2ss => vec![self.read(1).int_to_float(32)],
            Cvtsi2sd => vec![self.read(1).int_to_float(64)],
            Cvtss2sd => vec![self.scalar(1, 32).float_resize(64)],
            Cvtsd2ss => vec![self.scalar(1, 64).float_resize(32)],
            Cvtdq2ps | Cvtpi2ps => first(self, 4, 32).map(|it| it.int_to_float(32)).collect(),
            Cvtdq2pd | Cvtpi2pd => first(self, 2, 32).map(|it| it.int_to_float(64)).collect(),
            Cvtps2pd => first(self, 2, 32).map(|it| it.float_resize(64)).collect(),
            Cvtps2dq | Cvttps2dq => first(self, 4, 32).map(|it| to_int(it, 32)).collect(),
            Cvtps2pi | Cvttps2pi => first(self, 2, 32).map(|it| to_int(it, 32)).collect(),
            Cvtpd2ps | Cvtpd2dq | Cvttpd2dq | Cvtpd2pi | Cvttpd2pi => {
                let narrow = |it: Term<'b>| if mnemonic == Cvtpd2ps { it.float_resize(32) } else { to_int(it, 32) };
                let lanes: Vec<_> = first(self, 2, 64).map(narrow).collect();
                self.set_low_lanes(&lanes);
                return Some(());
            }
            _ => return None,
        };
        self.set_lanes(0, &lanes);
        Some(())
    }
}
