# Hypothesis's tests run as they are.
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st


@st.composite
def ordered(draw):
    low = draw(st.integers(0, 50))
    return low, draw(st.integers(low, 60))


@settings(max_examples=5)
@given(st.lists(st.integers(-99, 99), max_size=2), st.sampled_from(["a", "b"]))
def test_sum(numbers, letter):
    assume(letter == "b")
    assert sum(numbers) != 177  # BUG: exception


@given(pair=ordered(), flag=st.booleans() | st.none())
@example(pair=(1, 2), flag=None)
def test_order(pair, flag):
    assert pair[0] <= pair[1]
