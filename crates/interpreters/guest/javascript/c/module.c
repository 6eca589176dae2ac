// The module `_anabranch`: the guest API for the driver. system/_anabranch.cjs has its signatures.
#include "host.h"
#include <stdlib.h>
#include <string.h>

static JSValue make_text(JSContext *ctx, const char *label, enum anabranch_text kind, size_t most) {
  size_t length;
  uint8_t *text = anabranch_make_text(label, kind, most, &length);
  if (length)
    anabranch_note_input(__anabranch_is_symbolic(*text));
  JSValue value = kind == ANABRANCH_UNICODE ? anabranch_new_string(ctx, (uint32_t *)text, length)
                                            : JS_NewArrayBufferCopy(ctx, text, length);
  free(text);
  return value;
}

// With one path for all lengths, each start of a text is explored once, and can end at once.
static JSValue make_open_text(JSContext *ctx, const char *label, size_t most) {
  size_t length;
  char *text = anabranch_make_open_text(label, ANABRANCH_ASCII, most, &length);
  anabranch_note_input(__anabranch_is_symbolic(length));
  JSValue value = anabranch_new_open_string(ctx, text, most, length);
  free(text);
  return value;
}

static JSValue make_safe_integer(JSContext *ctx, const char *label) {
  int64_t value = anabranch_make_int(label), greatest = (1LL << 53) - 1;
  __anabranch_assume((uint64_t)(value + greatest) <= 2 * greatest);
  // The bound then shows in the expression itself.
  return JS_NewInt64(ctx, (int64_t)anabranch_choose(1, value << 10, 0) >> 10);
}

static JSValue make_small_integer(JSContext *ctx, const char *label) {
  int32_t value;
  __anabranch_make_symbolic(&value, sizeof value, label);
  __anabranch_prefer((uint32_t)value + 1000 <= 2000);
  return JS_NewInt32(ctx, value);
}

// Whether the next value is a wide one. One in eight of a fuzzer's bytes makes it so.
static JSValue make_widening(JSContext *ctx, const char *label) {
  int may = __anabranch_widens(), is_wide = anabranch_make_below(label, 8) == 7;
  __anabranch_assume(may | !is_wide);
  return JS_NewBool(ctx, is_wide);
}

NATIVE(make) {
  const char *kind = JS_ToCString(ctx, arguments[0]), *label = JS_ToCString(ctx, arguments[1]);
  int64_t most = 0;
  JSValue value = !kind || !label || JS_ToInt64(ctx, &most, arguments[2]) ? JS_EXCEPTION
                  : most < 0 || most > 1 << 17 ? JS_ThrowRangeError(ctx, "the greatest length must be from 0 to 131072")
                  : !strcmp(kind, "choice")    ? JS_NewInt32(ctx, anabranch_make_choice(label, most))
                  : !strcmp(kind, "widening")  ? make_widening(ctx, label)
                  : !strcmp(kind, "int32")     ? make_small_integer(ctx, label)
                  : !strcmp(kind, "int")       ? make_safe_integer(ctx, label)
                  : !strcmp(kind, "bool")      ? JS_NewBool(ctx, anabranch_make_bool(label))
                  : !strcmp(kind, "float")     ? __JS_NewFloat64(ctx, anabranch_make_float(label))
                  : !strcmp(kind, "str")       ? make_open_text(ctx, label, most)
                  : !strcmp(kind, "unicode")   ? make_text(ctx, label, ANABRANCH_UNICODE, most)
                  : !strcmp(kind, "argument")  ? make_text(ctx, label, ANABRANCH_ARGUMENT, most)
                                               : make_text(ctx, label, ANABRANCH_BYTES, most);
  if (kind && strcmp(kind, "choice") && strcmp(kind, "widening") && (JS_IsNumber(value) || JS_IsBool(value)))
    anabranch_note_input(__anabranch_is_symbolic(value.u.int32));
  JS_FreeCString(ctx, kind);
  JS_FreeCString(ctx, label);
  return value;
}

NATIVE(assume) { return __anabranch_assume(JS_ToBool(ctx, arguments[0])), JS_UNDEFINED; }

NATIVE(is_symbolic) {
  int tag = JS_VALUE_GET_TAG(arguments[0]), traces = anabranch_traces, found = 0;
  anabranch_traces = 1;
  if (JS_IsString(arguments[0])) {
    JSValue text = JS_ToString(ctx, arguments[0]);
    found = anabranch_is_symbolic_string(text);
    JS_FreeValue(ctx, text);
  } else if (tag == JS_TAG_FLOAT64) {
    found = __anabranch_is_symbolic(anabranch_bits(JS_VALUE_GET_FLOAT64(arguments[0])));
  } else if (tag == JS_TAG_INT || tag == JS_TAG_BOOL) {
    found = __anabranch_is_symbolic(JS_VALUE_GET_INT(arguments[0]));
  }
  anabranch_traces = traces;
  return JS_NewBool(ctx, found);
}

// Takes a number or a truth value.
NATIVE(concretize) {
  JSValue value = arguments[0];
  if (JS_VALUE_GET_TAG(value) == JS_TAG_FLOAT64)
    value.u.ptr = (void *)__anabranch_concretize(anabranch_bits(value.u.float64));
  else if (JS_IsNumber(value) || JS_IsBool(value))
    value.u.int32 = __anabranch_concretize(value.u.int32);
  return JS_DupValue(ctx, value);
}

NATIVE(upper_bound) {
  int64_t number;
  return JS_ToInt64(ctx, &number, arguments[0]) ? JS_EXCEPTION
                                                : JS_NewInt64(ctx, __anabranch_upper_bound(number ^ INT64_MIN) ^ INT64_MIN);
}

// Returns what it was before.
NATIVE(trace) {
  int before = anabranch_traces;
  anabranch_traces = JS_ToBool(ctx, arguments[0]);
  return JS_NewBool(ctx, before);
}

NATIVE(entry) { return JS_NewInt64(ctx, __anabranch_entry()); }
NATIVE(last_throw) { return anabranch_last_throw(ctx); }

#define TAKES_TEXT(name, call)                                                                                         \
  NATIVE(name) {                                                                                                       \
    size_t length;                                                                                                     \
    const char *text = JS_ToCStringLen(ctx, &length, arguments[0]);                                                    \
    JSValue result = text ? (call) : JS_EXCEPTION;                                                                     \
    JS_FreeCString(ctx, text);                                                                                         \
    return result;                                                                                                     \
  }

TAKES_TEXT(conclude, (__anabranch_conclude(anabranch_digest(1, text, length)), JS_UNDEFINED))
TAKES_TEXT(result, (__anabranch_result(text, length), JS_UNDEFINED))
TAKES_TEXT(announce, (__anabranch_announce(text), JS_UNDEFINED))
TAKES_TEXT(leave_out, (__anabranch_leave_out(text), JS_UNDEFINED))
TAKES_TEXT(mark, (anabranch_mark(text), JS_UNDEFINED))
TAKES_TEXT(refuse, (__anabranch_refuse(text), JS_UNDEFINED))
TAKES_TEXT(is_under_test, JS_NewBool(ctx, anabranch_is_under_test(text)))

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("make", 3, make),
    JS_CFUNC_DEF("assume", 1, assume),
    JS_CFUNC_DEF("isSymbolic", 1, is_symbolic),
    JS_CFUNC_DEF("concretize", 1, concretize),
    JS_CFUNC_DEF("upperBound", 1, upper_bound),
    JS_CFUNC_DEF("trace", 1, trace),
    JS_CFUNC_DEF("entry", 0, entry),
    JS_CFUNC_DEF("lastThrow", 0, last_throw),
    JS_CFUNC_DEF("conclude", 1, conclude),
    JS_CFUNC_DEF("result", 1, result),
    JS_CFUNC_DEF("announce", 1, announce),
    JS_CFUNC_DEF("leaveOut", 1, leave_out),
    JS_CFUNC_DEF("mark", 1, mark),
    JS_CFUNC_DEF("refuse", 1, refuse),
    JS_CFUNC_DEF("isUnderTest", 1, is_under_test),
};

void anabranch_add_api(JSContext *ctx, JSValueConst object) {
  JS_SetPropertyFunctionList(ctx, object, functions, sizeof functions / sizeof *functions);
}
