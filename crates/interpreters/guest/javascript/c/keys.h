// A part of quickjs.c, for property keys and keys of maps that are symbolic.
//
// A symbolic text becomes an atom of its own, which may be equal to any other. So where such a key is looked for, or is among
// those of an object, it is compared with each one.

// The hash of such an atom. A concrete text that happens to have it is compared in the same way.
#define NEUTRAL_HASH 0x2a5c3e71
// What decides the bucket of a property.
#define PLACING(atom) (SYMBOLIC(atom) ? 0 : (atom))

// Set once there is a symbolic atom.
static JSRuntime *runtime_with_neutral_atoms;

static BOOL is_symbolic_string(const JSString *text) {
  BOOL found = SYMBOLIC(text->len);
  for (size_t at = 0; anabranch_traces && !found && at < (size_t)text->len << text->is_wide_char; at++)
    found |= SYMBOLIC(text->u.str8[at]);
  return found;
}

// It does not fork.
static BOOL are_equal_at(const JSString *a, int start, const JSString *b, int offset, int length) {
  if (!a->is_wide_char && !b->is_wide_char)
    return !bcmp(a->u.str8 + start, b->u.str8 + offset, length);
  _Bool is_same = 1;
  for (int at = 0; at < length; at++) {
    _Bool agrees = string_get(a, start + at) == string_get(b, offset + at);
    if (!SYMBOLIC(agrees) && !agrees)
      return FALSE;
    is_same &= agrees;
  }
  return is_same;
}

static BOOL are_equal_strings(const JSString *a, const JSString *b) {
  return HOLDS(a->len == b->len) && are_equal_at(a, 0, b, 0, anabranch_fix(a->len));
}

static JSString *text_of_atom(JSAtom atom) {
  if (!runtime_with_neutral_atoms || !atom || __JS_AtomIsTaggedInt(atom))
    return NULL;
  JSString *text = runtime_with_neutral_atoms->atom_array[atom];
  return text->atom_type == JS_ATOM_TYPE_STRING ? text : NULL;
}

static inline BOOL is_neutral_atom(JSAtom atom) {
  JSString *text;
  return SYMBOLIC(atom) || (runtime_with_neutral_atoms && (text = text_of_atom(atom)) && text->hash == NEUTRAL_HASH);
}

// The number of the property from 1, or 0.
static no_inline intptr_t find_neutrally(JSShape *shape, JSAtom atom) {
  JSString *text = text_of_atom(atom), *other;
  for (int at = 0; at < shape->prop_count; at++) {
    JSAtom key = shape->prop[at].atom;
    if (!text || key == atom) {
      if (key == atom)
        return at + 1;
    } else if ((other = text_of_atom(key)) && (text->hash == NEUTRAL_HASH || other->hash == NEUTRAL_HASH) &&
               are_equal_strings(text, other)) {
      return at + 1;
    }
  }
  return 0;
}

// The atoms that the interpreter knows a property by, without a lookup.
static JSAtom special_atom(JSRuntime *rt, const JSString *text) {
  return anabranch_fix(are_equal_strings(text, rt->atom_array[JS_ATOM_length])) ? JS_ATOM_length : JS_ATOM_NULL;
}
