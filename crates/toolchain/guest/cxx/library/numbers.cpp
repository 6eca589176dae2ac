// An ostream's operators for numbers. A symbolic one that goes to an unbuffered stdout or stderr is logged, as printf
// logs it, so that its digits do not fork. These take the place of libc++'s, which are weak.
#include <locale>
#include <ostream>
#include <stdio_ext.h>
#include <string.h>
extern "C" {
#include "hooks.h"
}

_LIBCPP_BEGIN_NAMESPACE_STD
FILE *__get_ostream_file(ostream &);
_LIBCPP_END_NAMESPACE_STD

using std::ios_base;
using std::ostream;

namespace {

enum : unsigned { LEFT = 1, PLUS = 2, ALTERNATE = 8, ZEROS = 16, LENGTH_UNUSED = 32 };

struct Formats : std::__num_put_base {
  using __num_put_base::__format_float;
  using __num_put_base::__format_int;
};

// `format` is the one that libc++ would give to snprintf, which has no width.
bool log_number(ostream &stream, const char *format, long precision, uint64_t bits) {
  FILE *file = std::__get_ostream_file(stream);
  if ((file != stdout && file != stderr) || __fbufsize(file) || stream.getloc() != std::locale::classic())
    return false;
  char conversion = format[strlen(format) - 1], fill = stream.fill();
  long width = stream.width();
  if (__anabranch_is_symbolic(width + precision + fill) || width != int(width) || precision != int(precision))
    return false;
  unsigned flags = LENGTH_UNUSED | (strchr(format, '+') ? PLUS : 0) | (strchr(format, '#') ? ALTERNATE : 0);
  auto side = stream.flags() & ios_base::adjustfield;
  if (fill == ' ' && side != ios_base::internal)
    flags |= side == ios_base::left ? LEFT : 0;
  else if (fill == '0' && side != ios_base::left && strchr("uoxX", conversion) && !(flags & ALTERNATE))
    flags |= ZEROS;
  else if (width > 0)
    return false;
  int length = __anabranch_print_number(fileno(file), conversion, flags, width, precision, bits);
  if (!__anabranch_is_symbolic(length) && length < 0)
    return false;
  stream.width(0);
  return true;
}

template <class Number> bool logged(ostream &stream, Number number) {
  uint64_t bits = __builtin_bit_cast(uint64_t, number);
  if (!__anabranch_is_symbolic(bits))
    return false;
  char format[8] = {};
  if constexpr (std::is_integral_v<Number>)
    Formats::__format_int(format, "", std::is_signed_v<Number>, stream.flags());
  else
    Formats::__format_float(format, "", stream.flags());
  return log_number(stream, format, std::is_integral_v<Number> ? -1 : stream.precision(), bits);
}

template <class Number> ostream &insert(ostream &stream, Number number) {
  try {
    if (ostream::sentry ready(stream); ready && !logged(stream, number))
      if (std::use_facet<std::num_put<char>>(stream.getloc()).put(stream, stream, stream.fill(), number).failed())
        stream.setstate(ios_base::badbit | ios_base::failbit);
  } catch (...) {
    stream.__set_badbit_and_consider_rethrow();
  }
  return stream;
}

// In octal and hexadecimal, a negative number has only the digits of its own width.
template <class Narrow> long widened(const ostream &stream, Narrow number) {
  auto base = stream.flags() & ios_base::basefield;
  return base == ios_base::oct || base == ios_base::hex ? long(std::make_unsigned_t<Narrow>(number)) : number;
}

} // namespace

#define OPERATOR(code, Type, wide)                                                                                     \
  ostream &insert_##code(ostream &, Type) __asm__("_ZNSt3__113basic_ostreamIcNS_11char_traitsIcEEElsE" #code);         \
  ostream &insert_##code(ostream &stream, Type number) { return insert(stream, wide); }

OPERATOR(s, short, widened(stream, number))
OPERATOR(i, int, widened(stream, number))
OPERATOR(l, long, number)
OPERATOR(x, long long, number)
OPERATOR(t, unsigned short, 0UL + number)
OPERATOR(j, unsigned, 0UL + number)
OPERATOR(m, unsigned long, number)
OPERATOR(y, unsigned long long, number)
OPERATOR(f, float, double(number))
OPERATOR(d, double, number)
