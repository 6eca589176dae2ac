// Options as GNU programs parse them: they may follow operands, which then move behind them.
#define _GNU_SOURCE
#include "hooks.h"
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

REPLACEABLE char *optarg;
REPLACEABLE int optind = 1, opterr = 1, optopt = '?', __optreset;
weak_alias(__optreset, optreset);

// What lasts from one call to the next.
static struct {
  enum { UNSTARTED, MOVE_OPERANDS, STOP_AT_OPERAND, RETURN_OPERANDS } mode;
  // The letters of the current argument that are still to come.
  char *letters;
  // The operands that were passed over are `argv[operands]` up to `argv[operands_end]`.
  int operands, operands_end;
  int culprit;
} scan;

struct call {
  int argc;
  char **argv;
  const char *letters;
  const struct option *names;
  int *index;
  int single_dash_names, stop_at_operand;
};

enum { NO_SUCH_NAME = -2 };

static int complain(const struct call *call, int culprit, const char *before, const char *subject, const char *after) {
  scan.culprit = culprit;
  if (opterr && *call->letters != ':') {
    const char *parts[] = {call->argv[0], ": ", before, subject, after, "\n"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
      fputs(parts[i], stderr);
  }
  return '?';
}

static int lacks_argument(const struct call *call, int culprit, const char *subject) {
  complain(call, culprit, "option '", subject, "' requires an argument");
  return *call->letters == ':' ? ':' : '?';
}

static int is_operand(const char *argument) { return argument[0] != '-' || !argument[1]; }

// Moves the options that were parsed since the last operand in front of all operands.
static void gather_operands(char **argv) {
  for (; scan.operands_end < optind; scan.operands++, scan.operands_end++) {
    char *option = argv[scan.operands_end];
    for (int i = scan.operands_end; i > scan.operands; i--)
      argv[i] = argv[i - 1];
    argv[scan.operands] = option;
  }
}

static int parse_name(const struct call *call, char *argument, int dashes) {
  char *name = argument + dashes;
  size_t length = strcspn(name, "=");
  const struct option *found = 0;
  int ambiguous = 0;
  for (const struct option *option = call->names; option->name; option++) {
    if (strncmp(option->name, name, length))
      continue;
    if (!option->name[length]) {
      found = option, ambiguous = 0;
      break;
    }
    if (!found)
      found = option;
    else
      ambiguous |= call->single_dash_names || option->has_arg != found->has_arg || option->flag != found->flag ||
                   option->val != found->val;
  }
  if (!found && dashes == 1 && strchr(call->letters, *name))
    return NO_SUCH_NAME;
  optind++;
  if (ambiguous)
    return complain(call, 0, "option '", argument, "' is ambiguous");
  if (!found)
    return complain(call, 0, "unrecognized option '", argument, "'");
  if (name[length]) {
    if (found->has_arg == no_argument)
      return complain(call, found->val, "option '", argument, "' doesn't allow an argument");
    optarg = name + length + 1;
  } else if (found->has_arg == required_argument) {
    if (optind >= call->argc)
      return lacks_argument(call, found->val, argument);
    optarg = call->argv[optind++];
  }
  if (call->index)
    *call->index = found - call->names;
  if (!found->flag)
    return found->val;
  *found->flag = found->val;
  return 0;
}

// As a call, this step stays behind a branch, and `optind` stays concrete.
__attribute__((noinline)) static void finish_argument(void) { optind++, scan.letters = 0; }

static int parse_letter(const struct call *call) {
  char letter = *scan.letters++, subject[] = {'-', letter, 0};
  const char *known = (letter == ':') | (letter == ';') ? 0 : strchr(call->letters, letter);
  if (!*scan.letters)
    finish_argument();
  if (!known)
    return complain(call, letter, "invalid option -- '", subject + 1, "'");
  if (known[1] != ':')
    return *known;
  if (scan.letters) {
    optarg = scan.letters;
    finish_argument();
  } else if (known[2] != ':') {
    if (optind >= call->argc)
      return lacks_argument(call, *known, subject);
    optarg = call->argv[optind++];
  }
  return *known;
}

static int parse_argument(const struct call *call) {
  char **argv = call->argv;
  // The program may have set `optind` back.
  if (scan.operands_end > optind)
    scan.operands_end = optind;
  if (scan.operands > optind)
    scan.operands = optind;
  gather_operands(argv);
  if (scan.mode == MOVE_OPERANDS)
    while (optind < call->argc && is_operand(argv[optind]))
      scan.operands_end = ++optind;
  if (optind < call->argc && !strcmp(argv[optind], "--")) {
    optind++;
    gather_operands(argv);
    scan.operands_end = optind = call->argc;
  }
  if (optind >= call->argc) {
    optind = scan.operands;
    return -1;
  }

  char *argument = argv[optind];
  if (is_operand(argument)) {
    if (scan.mode == STOP_AT_OPERAND)
      return -1;
    optarg = argv[optind++];
    return 1;
  }
  if (call->names && argument[1] == '-')
    return parse_name(call, argument, 2);
  if (call->names && call->single_dash_names && (argument[2] || !strchr(call->letters, argument[1]))) {
    int result = parse_name(call, argument, 1);
    if (result != NO_SUCH_NAME)
      return result;
  }
  scan.letters = argument + 1;
  return parse_letter(call);
}

static int next_option(struct call call) {
  if (call.argc < 1)
    return -1;
  if (!optind || __optreset || scan.mode == UNSTARTED) {
    optind += !optind;
    __optreset = 0;
    scan.letters = 0;
    scan.operands = scan.operands_end = optind;
    int stop = *call.letters == '+' || call.stop_at_operand || getenv("POSIXLY_CORRECT");
    scan.mode = *call.letters == '-' ? RETURN_OPERANDS : stop ? STOP_AT_OPERAND : MOVE_OPERANDS;
  }
  call.letters += *call.letters == '+' || *call.letters == '-';
  optarg = 0;
  int result = scan.letters ? parse_letter(&call) : parse_argument(&call);
  optopt = scan.culprit;
  return result;
}

REPLACEABLE int getopt(int argc, char *const *argv, const char *letters) {
  return next_option((struct call){argc, (char **)argv, letters});
}

REPLACEABLE int __posix_getopt(int argc, char *const *argv, const char *letters) {
  return next_option((struct call){argc, (char **)argv, letters, .stop_at_operand = 1});
}

REPLACEABLE int getopt_long(int argc, char *const *argv, const char *letters, const struct option *names, int *index) {
  return next_option((struct call){argc, (char **)argv, letters, names, index});
}

REPLACEABLE int getopt_long_only(int argc, char *const *argv, const char *letters, const struct option *names,
                                 int *index) {
  return next_option((struct call){argc, (char **)argv, letters, names, index, .single_dash_names = 1});
}
