// A part of dictobject.c, for keys whose hash is symbolic.

#define IS_NEUTRAL(keys, hash) ((keys)->dk_neutral || SYMBOLIC(hash))

/* The hash that decides where a new key goes. A symbolic one has no say. */
static inline Py_hash_t
placing_hash(PyDictKeysObject *keys, Py_hash_t hash)
{
    if (!SYMBOLIC(hash)) {
        return hash;
    }
    keys->dk_neutral = 1;
    return keys->dk_nentries;
}

/* Compares the key with each entry. mp is NULL if all are strings. */
static Py_ssize_t
neutral_lookup(PyDictObject *mp, PyDictKeysObject *dk, PyObject *key, Py_hash_t hash)
{
    for (Py_ssize_t ix = 0; ix < dk->dk_nentries; ix++) {
        PyObject **slot = DK_IS_UNICODE(dk) ? &DK_UNICODE_ENTRIES(dk)[ix].me_key : &DK_ENTRIES(dk)[ix].me_key;
        PyObject *other = *slot;
        if (other == key || (other != NULL && mp == NULL && unicode_eq(other, key))) {
            return ix;
        }
        if (other == NULL || mp == NULL || !anabranch_may_be_equal(
                other, DK_IS_UNICODE(dk) ? unicode_get_hash(other) : DK_ENTRIES(dk)[ix].me_hash, key, hash)) {
            continue;
        }
        Py_INCREF(other);
        int cmp = PyObject_RichCompareBool(other, key, Py_EQ);
        Py_DECREF(other);
        if (cmp < 0 || dk != mp->ma_keys || *slot != other) {
            return cmp < 0 ? DKIX_ERROR : DKIX_KEY_CHANGED;
        }
        if (cmp > 0) {
            return ix;
        }
    }
    return DKIX_EMPTY;
}
