// The program. After the engine's own words, its first argument is the file that sets up our part of Node and runs the rest.
#include "host.h"
#include "quickjs-libc.h"
#include <stdlib.h>
#include <sys/resource.h>

static JSContext *new_context(JSRuntime *runtime) {
  JSContext *ctx = JS_NewContext(runtime);
  js_init_module_std(ctx, "qjs:std");
  js_init_module_os(ctx, "qjs:os");
  return ctx;
}

static JSValue checked(JSContext *ctx, JSValue value) {
  if (JS_IsException(value))
    js_std_dump_error(ctx), abort();
  return value;
}

int main(int count, char **words) {
  anabranch_start(&count, &words);
  // A call takes about 2 KiB, and more where it passes a native function.
  setrlimit(RLIMIT_STACK, &(struct rlimit){ANABRANCH_DEEPEST * 8192, RLIM_INFINITY});
  JSRuntime *runtime = JS_NewRuntime2(&anabranch_memory, NULL);
  js_std_init_handlers(runtime);
  js_std_set_worker_new_context_func(new_context);
  JSContext *ctx = new_context(runtime);

  JSValue host = JS_NewObject(ctx), api = JS_NewObject(ctx), list = JS_NewArray(ctx);
  anabranch_add_host(ctx, host);
  anabranch_add_api(ctx, api);
  JS_SetPropertyStr(ctx, host, "api", api);
  JS_SetPropertyStr(ctx, host, "std", checked(ctx, js_std_await(ctx, JS_LoadModule(ctx, "", "qjs:std"))));
  JS_SetPropertyStr(ctx, host, "os", checked(ctx, js_std_await(ctx, JS_LoadModule(ctx, "", "qjs:os"))));
  for (int at = 1; at < count; at++)
    JS_SetPropertyUint32(ctx, list, at - 1, JS_NewString(ctx, words[at]));
  JS_SetPropertyStr(ctx, host, "words", list);

  static const char start[] = "host => host.evaluate(`(function (host) {${host.std.loadFile(host.words[0])}\\n})`, host.words[0])(host)";
  JSValue function = checked(ctx, JS_Eval(ctx, start, sizeof start - 1, "node:start", JS_EVAL_TYPE_GLOBAL));
  checked(ctx, JS_Call(ctx, function, JS_UNDEFINED, 1, &host));
  return 0;
}
