// A part of quickjs.c: `JSON.parse`, exactly as ECMA-404 has it. QuickJS's own takes more than Node does, such as `1.` and `"\x41"`,
// and makes atoms of words.

typedef struct {
  JSContext *ctx;
  const JSString *text;
  int at, depth;
} JsonReader;

static int json_peek(JsonReader *reader) { return reader->at < reader->text->len ? string_get(reader->text, reader->at) : -1; }

static BOOL json_take(JsonReader *reader, int letter) { return HOLDS(json_peek(reader) == letter) && ++reader->at; }

static void json_skip_spaces(JsonReader *reader) {
  for (int c; c = json_peek(reader), HOLDS((c == ' ') | (c == '\t') | (c == '\n') | (c == '\r'));)
    reader->at++;
}

static BOOL json_take_token(JsonReader *reader, int letter) { return json_skip_spaces(reader), json_take(reader, letter); }

static JSValue json_fail(JsonReader *reader, JSValue unfinished) {
  JS_FreeValue(reader->ctx, unfinished);
  if (reader->at >= reader->text->len)
    return JS_ThrowSyntaxError(reader->ctx, "Unexpected end of JSON input");
  JS_ThrowSyntaxError(reader->ctx, "Unexpected token in JSON at position %d", reader->at);
  // QuickJS puts the place into the stack. Counting symbolic line breaks would fork.
  int line = 1, column = 1;
  for (int at = 0; !anabranch_traces && at < reader->at; at++)
    string_get(reader->text, at) == '\n' ? (line++, column = 1) : column++;
  if (!anabranch_traces)
    build_backtrace(reader->ctx, reader->ctx->rt->current_exception, "<input>", line, column, 0);
  return JS_EXCEPTION;
}

static BOOL json_take_digits(JsonReader *reader) {
  int start = reader->at;
  while (HOLDS(json_peek(reader) - '0' < 10u))
    reader->at++;
  return reader->at > start;
}

static JSValue json_read_number(JsonReader *reader) {
  int start = reader->at;
  json_take(reader, '-');
  if (!json_take(reader, '0') && !json_take_digits(reader) || json_take(reader, '.') && !json_take_digits(reader))
    return json_fail(reader, JS_UNDEFINED);
  if (HOLDS((json_peek(reader) | 32) == 'e')) {
    reader->at++;
    json_take(reader, '+') || json_take(reader, '-');
    if (!json_take_digits(reader))
      return json_fail(reader, JS_UNDEFINED);
  }
  return JS_ToNumberFree(reader->ctx, js_sub_string(reader->ctx, (JSString *)reader->text, start, reader->at));
}

// What follows a backslash, or -1.
static int json_read_escape(JsonReader *reader) {
  int c = json_peek(reader), value = -1;
  if (json_take(reader, 'u')) {
    for (value = 0, c = 0; c < 4; c++, reader->at++) {
      int digit = anabranch_digit(json_peek(reader));
      if (HOLDS(digit >= 16))
        return -1;
      value = value << 4 | digit & 15;
    }
    return value;
  }
  for (const char *pair = "\"\"\\\\//b\bf\fn\nr\rt\t"; *pair; pair += 2)
    value = anabranch_choose(c == pair[0], pair[1], value);
  return HOLDS(value < 0) ? (reader->at--, -1) : (reader->at++, value & 127);
}

// The opening quote was taken.
static JSValue json_read_string(JsonReader *reader) {
  StringBuffer text;
  string_buffer_init(reader->ctx, &text, 16);
  while (!json_take(reader, '"')) {
    int c = json_peek(reader);
    if (HOLDS(c < ' ') || (json_take(reader, '\\') ? HOLDS((c = json_read_escape(reader)) < 0) : !++reader->at))
      return string_buffer_free(&text), json_fail(reader, JS_UNDEFINED);
    string_buffer_putc16(&text, c);
  }
  return string_buffer_end(&text);
}

static JSValue json_read_value(JsonReader *reader);

static JSValue json_read_array(JsonReader *reader) {
  JSValue array = JS_NewArray(reader->ctx);
  for (uint32_t index = 0; !json_take_token(reader, ']'); index++) {
    if (index && !json_take(reader, ','))
      return json_fail(reader, array);
    JSValue element = json_read_value(reader);
    if (JS_IsException(element))
      return JS_FreeValue(reader->ctx, array), element;
    JS_DefinePropertyValueUint32(reader->ctx, array, index, element, JS_PROP_C_W_E);
  }
  return array;
}

static JSValue json_read_object(JsonReader *reader) {
  JSValue object = JS_NewObject(reader->ctx);
  for (BOOL is_first = TRUE; !json_take_token(reader, '}'); is_first = FALSE) {
    if (!is_first && !json_take(reader, ',') || !json_take_token(reader, '"'))
      return json_fail(reader, object);
    JSValue key = json_read_string(reader), value = key;
    if (!JS_IsException(key))
      value = json_take_token(reader, ':') ? json_read_value(reader) : json_fail(reader, JS_UNDEFINED);
    if (JS_IsException(value))
      return JS_FreeValue(reader->ctx, key), JS_FreeValue(reader->ctx, object), value;
    JS_DefinePropertyValueValue(reader->ctx, object, key, value, JS_PROP_C_W_E);
  }
  return object;
}

static JSValue json_read_word(JsonReader *reader, const char *rest, JSValue value) {
  for (; *rest; rest++)
    if (!json_take(reader, *rest))
      return json_fail(reader, value);
  return value;
}

static JSValue json_read_value(JsonReader *reader) {
  if (++reader->depth > ANABRANCH_DEEPEST)
    __anabranch_leave_out("JSON is nested more deeply than the interpreter follows"), __anabranch_discard();
  JSValue value = json_take_token(reader, '"') ? json_read_string(reader)
                  : json_take(reader, '[')     ? json_read_array(reader)
                  : json_take(reader, '{')     ? json_read_object(reader)
                  : json_take(reader, 't')     ? json_read_word(reader, "rue", JS_TRUE)
                  : json_take(reader, 'f')     ? json_read_word(reader, "alse", JS_FALSE)
                  : json_take(reader, 'n')     ? json_read_word(reader, "ull", JS_NULL)
                                               : json_read_number(reader);
  reader->depth--;
  return value;
}

static JSValue json_read(JSContext *ctx, JSValueConst source) {
  JSValue text = JS_ToString(ctx, source);
  if (JS_IsException(text))
    return text;
  JsonReader reader = {ctx, JS_VALUE_GET_STRING(text)};
  JSValue value = json_read_value(&reader);
  if (!JS_IsException(value) && (json_skip_spaces(&reader), reader.at < reader.text->len))
    value = json_fail(&reader, value);
  JS_FreeValue(ctx, text);
  return value;
}
