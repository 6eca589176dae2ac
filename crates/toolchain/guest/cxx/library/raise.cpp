// The first phase of unwinding in the engine: the search for a handler, and what is said when there is none.
#include "cxa_exception.h"
#include "cxx/unwinding.h"
#include "private_typeinfo.h"
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// libc++abi is built to call ours in place of this.
#undef _Unwind_RaiseException
extern "C" _Unwind_Reason_Code _Unwind_RaiseException(_Unwind_Exception *);

using namespace __cxxabiv1;

// The engine has no tables for libc++abi to read again. It does that only if a handler of `std::set_unexpected`
// throws, and since nothing defines this, such a path ends as unsupported.
extern "C" const unsigned char __anabranch_tables_for_unexpected_handlers[];

namespace {

thread_local bool found_no_handler;

// The address that a handler for `type` gets, if it is one for this exception.
bool catches(long type, __cxa_exception *header, void *&object) {
  bool dependent = __getExceptionClass(&header->unwindHeader) == kOurDependentExceptionClass;
  object = dependent ? reinterpret_cast<__cxa_dependent_exception *>(header)->primaryException : header + 1;
  auto thrown = static_cast<const __shim_type_info *>(header->exceptionType);
  return !type || reinterpret_cast<const __shim_type_info *>(type)->can_catch(thrown, object);
}

// The selector of the first clause that stops the exception, or 0.
long choose(const long *clauses, __cxa_exception *header) {
  while (long selector = *clauses++) {
    bool listed = false;
    for (long count = selector > 0 ? 1 : *clauses++; count > 0; count--, clauses++)
      listed = listed || catches(*clauses, header, header->adjustedPtr);
    if (listed == (selector > 0))
      return selector;
  }
  return 0;
}

} // namespace

extern "C" _Unwind_Reason_Code __anabranch_raise(_Unwind_Exception *exception) {
  auto header = reinterpret_cast<__cxa_exception *>(exception + 1) - 1;
  const long *clauses;
  for (long depth = INT32_MAX; (depth = __anabranch_next_handler(depth, &clauses)) != NO_FRAME;) {
    if (depth == NATIVE_STACK)
      return _Unwind_RaiseException(exception);
    if (long selector = choose(clauses, header)) {
      header->handlerSwitchValue = selector;
      header->languageSpecificData = __anabranch_tables_for_unexpected_handlers;
      exception->private_1 = depth;
      exception->private_2 = selector;
      _Unwind_Resume(exception);
    }
  }
  found_no_handler = true;
  return _URC_END_OF_STACK;
}

// libc++abi's last words. About an exception, their arguments are a cause, its type, and its what() if it has one.
extern "C" [[noreturn]] void abort_message(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const long *unused;
  bool in_engine = __anabranch_next_handler(0, &unused) != NATIVE_STACK;
  const char *type = in_engine ? strstr(format, "of type %s") : nullptr;
  if (type) {
    va_arg(arguments, const char *);
    bool has_what = strchr(type, ':');
    if (found_no_handler)
      format = has_what ? "nothing catches `%s`: %s" : "nothing catches `%s`";
    else
      format = has_what ? "`%s` leads to std::terminate: %s" : "`%s` leads to std::terminate";
  } else if (in_engine && !strcmp(format, "terminating")) {
    format = "std::terminate is called";
  }
  char message[512];
  vsnprintf(message, sizeof message, format, arguments);
  if (type && found_no_handler)
    __anabranch_uncaught(message);
  __anabranch_abort(message);
}
