// A part of longobject.c.

/* Arithmetic on digits would fork on each one, and hide from the solver what it computes. So symbolic integers of at most
   64 bits are added, multiplied and divided whole. */
static int
as_word(PyLongObject *v, uint64_t *magnitude)
{
    Py_ssize_t size = anabranch_fix(Py_ABS(LONG_SIZE(v)));
    if (size > 3 || (size == 3 && LONG_DIGITS(v)[2] >> (64 - 2 * PyLong_SHIFT)))
        return 0;
    for (*magnitude = 0; size-- > 0;)
        *magnitude = *magnitude << PyLong_SHIFT | LONG_DIGITS(v)[size];
    return 1;
}

static int
is_symbolic(PyLongObject *v)
{
    return SYMBOLIC(LONG_SIZE(v)) || (LONG_SIZE(v) != 0 && SYMBOLIC(LONG_DIGITS(v)[0]));
}

static int
as_words(PyLongObject *v, PyLongObject *w, uint64_t *a, uint64_t *b)
{
    return (is_symbolic(v) || is_symbolic(w)) && as_word(v, a) && as_word(w, b);
}

static PyLongObject *
from_magnitude(unsigned __int128 magnitude, int is_negative)
{
    if (magnitude < PyLong_BASE)
        return (PyLongObject *)get_small_int(anabranch_choose(is_negative, -magnitude, magnitude));
    int size = 2;
    while (size < 5 && magnitude >= (unsigned __int128)1 << size * PyLong_SHIFT)
        size++;
    PyLongObject *result = _PyLong_New(size);
    for (int at = 0; at < size; at++)
        LONG_DIGITS(result)[at] = magnitude >> at * PyLong_SHIFT & PyLong_MASK;
    if (is_negative)
        LONG_SET_SIZE(result, -size);
    return result;
}

static PyObject *
add_words(uint64_t a, int is_a_negative, uint64_t b, int is_b_negative)
{
    if (is_a_negative == is_b_negative)
        return (PyObject *)from_magnitude((unsigned __int128)a + b, is_a_negative);
    return (PyObject *)(a < b ? from_magnitude(b - a, is_b_negative) : from_magnitude(a - b, is_a_negative));
}

static int
divide_words(PyLongObject *v, PyLongObject *w, PyLongObject **pdiv, PyLongObject **pmod)
{
    uint64_t a, b;
    if (LONG_SIZE(w) == 0 || !as_words(v, w, &a, &b))
        return 0;
    int has_sign = (LONG_SIZE(v) < 0) != (LONG_SIZE(w) < 0), rounds = has_sign & (a % b != 0);
    if (pdiv != NULL)
        *pdiv = from_magnitude(a / b + rounds, has_sign);
    if (pmod != NULL)
        *pmod = from_magnitude(anabranch_choose(rounds, b - a % b, a % b), LONG_SIZE(w) < 0);
    return 1;
}
