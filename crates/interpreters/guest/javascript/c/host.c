// What the part of Node under driver/node needs of the interpreter: to compile, to import and to run jobs.
#include "host.h"
#include "quickjs-libc.h"
#include <string.h>
#include <unistd.h>

// The object whose methods `resolve`, `load`, `describe` and `rejected` are called.
static JSValue hooks;

static JSValue call_hook(JSContext *ctx, const char *name, int count, JSValue *arguments) {
  JSValue function = JS_GetPropertyStr(ctx, hooks, name), result = JS_Call(ctx, function, hooks, count, arguments);
  JS_FreeValue(ctx, function);
  while (count--)
    JS_FreeValue(ctx, arguments[count]);
  return result;
}

static JSValue compile_text(JSContext *ctx, JSValueConst source, const char *file, int kind) {
  size_t length;
  const char *text = JS_ToCStringLen(ctx, &length, source);
  JSValue code = text && file ? JS_Eval(ctx, text, length, file, kind | JS_EVAL_FLAG_COMPILE_ONLY) : JS_EXCEPTION;
  JS_FreeCString(ctx, text);
  if (!JS_IsException(code))
    anabranch_declare(ctx, code);
  return code;
}

// The value of a script's text.
NATIVE(evaluate) {
  const char *file = JS_ToCString(ctx, arguments[1]);
  int traces = anabranch_traces;
  JSValue code = compile_text(ctx, arguments[0], file, JS_EVAL_TYPE_GLOBAL);
  JS_FreeCString(ctx, file);
  anabranch_traces = 0;
  JSValue value = JS_IsException(code) ? code : JS_EvalFunction(ctx, code);
  anabranch_traces = traces;
  return value;
}

static char *resolve(JSContext *ctx, const char *base, const char *name, void *unused) {
  JSValue found = call_hook(ctx, "resolve", 2, (JSValue[]){JS_NewString(ctx, name), JS_NewString(ctx, base)});
  const char *text = JS_IsException(found) ? NULL : JS_ToCString(ctx, found);
  char *copy = text ? js_strdup(ctx, text) : NULL;
  JS_FreeCString(ctx, text);
  JS_FreeValue(ctx, found);
  return copy;
}

static JSModuleDef *load(JSContext *ctx, const char *name, void *unused) {
  JSValue source = call_hook(ctx, "load", 1, (JSValue[]){JS_NewString(ctx, name)});
  JSValue module = JS_IsException(source) ? source : compile_text(ctx, source, name, JS_EVAL_TYPE_MODULE);
  JS_FreeValue(ctx, source);
  if (JS_IsException(module))
    return NULL;
  JSModuleDef *definition = JS_VALUE_GET_PTR(module);
  JS_FreeValue(ctx, call_hook(ctx, "describe", 2, (JSValue[]){JS_GetImportMeta(ctx, definition), JS_NewString(ctx, name)}));
  JS_FreeValue(ctx, module);
  return definition;
}

static void rejected(JSContext *ctx, JSValueConst promise, JSValueConst reason, JS_BOOL is_handled, void *unused) {
  JSValue arguments[] = {JS_DupValue(ctx, promise), JS_DupValue(ctx, reason), JS_NewBool(ctx, is_handled)};
  JS_FreeValue(ctx, call_hook(ctx, "rejected", 3, arguments));
}

NATIVE(set_hooks) {
  hooks = JS_DupValue(ctx, arguments[0]);
  JS_SetModuleLoaderFunc(JS_GetRuntime(ctx), resolve, load, NULL);
  JS_SetHostPromiseRejectionTracker(JS_GetRuntime(ctx), rejected, NULL);
  return JS_UNDEFINED;
}

// A promise of a module's namespace. The module runs at once, up to its first `await`.
NATIVE(import_module) {
  const char *file = JS_ToCString(ctx, arguments[0]);
  JSValue promise = file ? JS_LoadModule(ctx, "", file) : JS_EXCEPTION;
  JS_FreeCString(ctx, file);
  return promise;
}

// Returns whether there was a job.
NATIVE(run_job) {
  int status = JS_ExecutePendingJob(JS_GetRuntime(ctx), &ctx);
  return status < 0 ? JS_EXCEPTION : JS_NewBool(ctx, status);
}

// 0 while it is pending, 1 if it is fulfilled and 2 if it is rejected, and then its value.
NATIVE(promise_state) {
  JSValue pair = JS_NewArray(ctx);
  JS_SetPropertyUint32(ctx, pair, 0, JS_NewInt32(ctx, JS_PromiseState(ctx, arguments[0])));
  JS_SetPropertyUint32(ctx, pair, 1, JS_PromiseResult(ctx, arguments[0]));
  return pair;
}

NATIVE(capture_stack) {
  if (!JS_IsObject(arguments[0]))
    return JS_ThrowTypeError(ctx, "Invalid argument");
  anabranch_capture_stack(ctx, arguments[0], arguments[1]);
  return JS_UNDEFINED;
}

// Waits for the timers and the workers of QuickJS's own modules.
NATIVE(run_own_loop) { return js_std_loop(ctx), JS_UNDEFINED; }

NATIVE(leave) { _exit(JS_VALUE_GET_INT(arguments[0])); }

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("evaluate", 2, evaluate),
    JS_CFUNC_DEF("setHooks", 1, set_hooks),
    JS_CFUNC_DEF("importModule", 1, import_module),
    JS_CFUNC_DEF("runJob", 0, run_job),
    JS_CFUNC_DEF("promiseState", 1, promise_state),
    JS_CFUNC_DEF("captureStackTrace", 2, capture_stack),
    JS_CFUNC_DEF("runOwnLoop", 0, run_own_loop),
    JS_CFUNC_DEF("exit", 1, leave),
};

void anabranch_add_host(JSContext *ctx, JSValueConst object) {
  JS_SetPropertyFunctionList(ctx, object, functions, sizeof functions / sizeof *functions);
}
