// What the program, its two native objects and our parts of quickjs.c offer one another.
#pragma once
#include "quickjs.h"

#define NATIVE(name) static JSValue name(JSContext *ctx, JSValueConst self, int count, JSValueConst *arguments)

// Add their functions to an object.
void anabranch_add_api(JSContext *ctx, JSValueConst object);
void anabranch_add_host(JSContext *ctx, JSValueConst object);

extern const JSMallocFunctions anabranch_memory;
// Says that an input was made. A run in which none is symbolic gets a quicker allocator.
void anabranch_note_input(int is_symbolic);

// report.h has these.
void anabranch_declare(JSContext *ctx, JSValueConst compiled);
JSValue anabranch_last_throw(JSContext *ctx);
void anabranch_capture_stack(JSContext *ctx, JSValueConst object, JSValueConst above);
int anabranch_is_symbolic_string(JSValueConst text);
JSValue anabranch_new_open_string(JSContext *ctx, const char *bytes, size_t most, size_t length);
JSValue anabranch_new_string(JSContext *ctx, const uint32_t *letters, size_t length);
