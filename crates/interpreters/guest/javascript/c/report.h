// A part of quickjs.c: the report of each instruction, and of the lines that a file has.

static _Thread_local int call_depth;

// The file of a function if it is under test. The caller frees it.
static const char *file_under_test(JSContext *ctx, JSFunctionBytecode *code) {
  const char *file = code->has_debug ? JS_AtomToCString(ctx, code->debug.filename) : NULL;
  if (file && anabranch_is_under_test(file))
    return file;
  JS_FreeCString(ctx, file);
  return NULL;
}

// The start of a module has no line of its own.
static int line_at(JSContext *ctx, JSFunctionBytecode *code, int offset) {
  int column, line = find_line_num(ctx, code, offset, &column), start;
  BOOL is_module = code->func_name == JS_ATOM_NULL || code->func_name == JS_ATOM__eval_;
  return is_module && line == 1 && find_line_num(ctx, code, -1, &start) == 1 && column == start && start <= 2 ? 0 : line;
}

// It depends on the code alone, since a module that is loaded after a fork has another address on each path.
static uint64_t identity_of(JSContext *ctx, JSFunctionBytecode *code) {
  JSString *file = ctx->rt->atom_array[code->debug.filename];
  uint64_t digest = anabranch_digest(code->byte_code_len, file->u.str8, file->len);
  return anabranch_digest(digest, code->debug.pc2line_buf, code->debug.pc2line_len) | 1;
}

static no_inline void locate(JSContext *ctx, JSFunctionBytecode *code, int offset) {
  const char *file = file_under_test(ctx, code);
  int line = file ? line_at(ctx, code, offset) : 0;
  if (line)
    __anabranch_locate(file, line);
  JS_FreeCString(ctx, file);
}

static inline void report(JSContext *ctx, JSFunctionBytecode *code, const uint8_t *pc) {
  if (!code->has_debug)
    return;
  if (!code->identity)
    code->identity = identity_of(ctx, code);
  if (__anabranch_step(code->identity + 2 * (pc - code->byte_code_buf), *pc, call_depth))
    locate(ctx, code, pc - code->byte_code_buf);
}

// Goes through the table that `find_line_num` reads.
static void declare_lines(JSContext *ctx, JSFunctionBytecode *code, const char *file) {
  const uint8_t *at = code->debug.pc2line_buf, *end = at + code->debug.pc2line_len;
  uint32_t line, skipped;
  int32_t step;
  if (!at)
    return;
  at += get_leb128(&line, at, end);
  at += get_leb128(&skipped, at, end);
  for (line++; at < end; at += get_sleb128(&step, at, end)) {
    if (*at) {
      step = (*at++ - PC2LINE_OP_FIRST) % PC2LINE_RANGE + PC2LINE_BASE;
    } else {
      at += 1 + get_leb128(&skipped, at + 1, end);
      at += get_sleb128(&step, at, end);
    }
    __anabranch_declare_line(file, line += step);
  }
  for (int index = 0; index < code->cpool_count; index++)
    if (JS_VALUE_GET_TAG(code->cpool[index]) == JS_TAG_FUNCTION_BYTECODE)
      declare_lines(ctx, JS_VALUE_GET_PTR(code->cpool[index]), file);
}

// Takes a script or a module that was compiled and has not run.
void anabranch_declare(JSContext *ctx, JSValueConst compiled) {
  if (JS_VALUE_GET_TAG(compiled) == JS_TAG_MODULE)
    compiled = ((JSModuleDef *)JS_VALUE_GET_PTR(compiled))->func_obj;
  const char *file = file_under_test(ctx, JS_VALUE_GET_PTR(compiled));
  if (file)
    declare_lines(ctx, JS_VALUE_GET_PTR(compiled), file);
  JS_FreeCString(ctx, file);
}

static JSValue last_throw = {.tag = JS_TAG_UNDEFINED};

// What is no `Error` has no stack, so this keeps one for it.
static void note_throw(JSContext *ctx, JSStackFrame *frame, const uint8_t *pc, JSValueConst thrown) {
  if (!anabranch_traces || JS_IsError(ctx, thrown))
    return;
  JS_FreeValue(ctx, last_throw);
  frame->cur_pc = pc;
  build_backtrace(ctx, last_throw = JS_NewObject(ctx), NULL, 0, 0, 0);
}

JSValue anabranch_last_throw(JSContext *ctx) { return JS_DupValue(ctx, last_throw); }

// `Error.captureStackTrace`.
void anabranch_capture_stack(JSContext *ctx, JSValueConst object, JSValueConst above) {
  backtrace_start = JS_IsObject(above) ? JS_VALUE_GET_OBJ(above) : NULL;
  build_backtrace(ctx, object, NULL, 0, 0, JS_BACKTRACE_FLAG_SKIP_FIRST_LEVEL);
}

int anabranch_is_symbolic_string(JSValueConst text) { return is_symbolic_string(JS_VALUE_GET_STRING(text)); }

// A text of code points. Whether one of them needs more than a byte is not asked, since a string of pairs can hold any.
JSValue anabranch_new_string(JSContext *ctx, const uint32_t *letters, size_t length) {
  StringBuffer text;
  string_buffer_init2(ctx, &text, length, length && SYMBOLIC(*letters));
  for (size_t at = 0; at < length; at++)
    text.is_wide_char && anabranch_fix(letters[at] < 0x10000) ? string_buffer_putc16(&text, letters[at] & 0xffff)
                                                               : string_buffer_putc(&text, letters[at]);
  return string_buffer_end(&text);
}

// A text with room for `most` bytes. Its length forks only where the script reads it.
JSValue anabranch_new_open_string(JSContext *ctx, const char *bytes, size_t most, size_t length) {
  JSString *text = js_alloc_string(ctx, most, 0);
  memcpy(text->u.str8, bytes, most);
  text->u.str8[most] = 0;
  text->len = length & (1 << (32 - __builtin_clz(most | 1))) - 1;
  return JS_MKPTR(JS_TAG_STRING, text);
}
