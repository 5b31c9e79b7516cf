from differential.answers import recorded
from differential.generator import COUNT


def test_every_generated_kernel_has_an_answer_of_its_own():
    """`recorded` raises if the generator has changed. Kernels that wrote nothing would share answers."""
    assert len({recorded(number) for number in range(COUNT)}) > 0.99 * COUNT
