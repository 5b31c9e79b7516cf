"""curand_kernel.h, against the generators' definitions. These skip by matrices, which the header does not."""

import functools

import numpy as np
import pytest

from gpuabstract.testing.conformance.support import assert_holds, random_values

WORD = 2**32


class Generator:
    def draw(self):
        raise NotImplementedError

    def uniform(self):
        return (self.draw() + 0.5) / WORD

    def fine_uniform(self):
        return ((self.draw() ^ self.draw() << 21) + 0.5) / 2**53

    def uniform_double(self):
        return self.fine_uniform()


class Xorwow(Generator):
    def __init__(self, seed, sequence, offset):
        low, high = (seed % WORD ^ 0xAAD26B49) * 1099087573, (seed >> 32 ^ 0xF7DCEFDD) * 2591861531
        words = 123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low
        self.register = sum(word % WORD << 32 * i for i, word in enumerate(words))
        self.counter = 6615241 + low + high
        self.skip((sequence << 67) + offset)

    @staticmethod
    def shifted(register):
        oldest, newest = register % WORD, register >> 128
        oldest ^= oldest >> 2
        return register >> 32 | (newest ^ newest << 4 ^ oldest ^ oldest << 1) % WORD << 128

    @staticmethod
    def applied(columns, register):
        result = 0
        for i, column in enumerate(columns):
            result ^= column * (register >> i & 1)
        return result

    @classmethod
    @functools.cache
    def matrix(cls, k):
        """Of 2**k shifts."""
        if k == 0:
            return [cls.shifted(1 << i) for i in range(160)]
        root = cls.matrix(k - 1)
        return [cls.applied(root, column) for column in root]

    def skip(self, count):
        self.counter += 362437 * count
        for k in range(count.bit_length()):
            if count >> k & 1:
                self.register = self.applied(self.matrix(k), self.register)

    def skip_sequences(self, count):
        self.skip(count << 67)

    def draw(self):
        self.skip(1)
        return (self.counter + (self.register >> 128)) % WORD


class Philox(Generator):
    def __init__(self, seed, sequence, offset):
        self.key, self.position = seed, (sequence << 66) + offset

    def skip(self, count):
        self.position += count

    def skip_sequences(self, count):
        self.skip(count << 66)

    def draw(self):
        counter, index = divmod(self.position, 4)
        self.position += 1
        block = [(counter >> 32 * i) % WORD for i in range(4)]
        for i in range(10):
            keys = (self.key + i * 0x9E3779B9) % WORD, ((self.key >> 32) + i * 0xBB67AE85) % WORD
            first, second = divmod(block[0] * 0xD2511F53, WORD), divmod(block[2] * 0xCD9E8D57, WORD)
            block = second[0] ^ block[1] ^ keys[0], second[1], first[0] ^ block[3] ^ keys[1], first[1]
        return block[index]

    def uniform_double(self):
        return (self.draw() + 1) / WORD


class Mrg32k3a(Generator):
    MODULI = WORD - 209, WORD - 22853
    ROWS = [-810728, 1403580, 0], [-1370589, 0, 527612]

    def __init__(self, seed, subsequence, offset):
        low, high = (seed % WORD ^ 0x55555555, seed >> 32 ^ 0xAAAAAAAA) if seed else (1, 1)
        self.states = 12345 * np.array([[low, high, low], [high, low, high]], object)
        self.skip((subsequence << 76) + offset)

    def skip(self, count):
        for state, row, modulus in zip(self.states, self.ROWS, self.MODULI, strict=True):
            matrix = np.array([[0, 1, 0], [0, 0, 1], row], object)
            for k in range(count.bit_length()):
                if count >> k & 1:
                    state[:] = matrix @ state % modulus
                matrix = matrix @ matrix % modulus

    def skip_sequences(self, count):
        self.skip(count << 127)

    def difference(self):
        self.skip(1)
        return (self.states[0, 2] - self.states[1, 2] - 1) % self.MODULI[0] + 1

    def draw(self):
        return int(self.difference() * 1.000000048662)

    def uniform(self):
        return self.difference() / self.MODULI[0]

    fine_uniform = uniform


GENERATORS = {"xorwow": Xorwow, "philox": Philox, "mrg32k3a": Mrg32k3a}


def normals(uniform, count):
    """The first `count` of as many pairs as it takes."""
    draws = []
    while len(draws) < count:
        radius, angle = np.sqrt(-2 * np.log(uniform())), 2 * np.pi * uniform()
        draws += [radius * np.sin(angle), radius * np.cos(angle)]
    return np.array(draws[:count])


def log_normals(uniform, count):
    return np.exp(1 + normals(uniform, count) / 2)


@pytest.mark.parametrize("name", GENERATORS)
def test_integers_after_any_seed_and_skip(gpu_stream, kernels, name):
    most = 2**64 - 1
    starts = np.uint64([[0, 0, 0], [1234, 1, 0], [5, 1000, 3], [most] * 3, *random_values((4, 3), np.uint64)])
    if name == "mrg32k3a":
        starts[:, 1] %= np.uint64(2**51)  # it has no more subsequences
    out = gpu_stream.empty((len(starts), 15), np.uint32)
    kernel = kernels("random").kernel(f"integers_{name}")
    kernel.launch(gpu_stream, 1, len(starts), gpu_stream.to_device(starts), out)
    expected = []
    for seed, sequence, offset in starts.tolist():
        generator = GENERATORS[name](seed, sequence, offset)
        for skip, count in ((generator.skip, 0), (generator.skip, seed), (generator.skip_sequences, offset)):
            skip(count)
            expected += [generator.draw() for _ in range(5)]
    assert_holds(gpu_stream, out, np.reshape(expected, out.shape))


@pytest.mark.parametrize("name", GENERATORS)
def test_uniform_normal_and_log_normal_draws(gpu_stream, kernels, name):
    out = gpu_stream.empty(20, np.float64)
    kernels("random").kernel(f"reals_{name}").launch(gpu_stream, 1, 1, out)
    uniforms, floats, doubles = np.split(gpu_stream.to_host(out), [2, 11])
    generator = GENERATORS[name](7, 0, 0)
    assert uniforms[0] == pytest.approx(generator.uniform(), rel=2e-7)
    assert uniforms[1] == pytest.approx(generator.uniform_double(), rel=1e-15)
    for actual, u, error in ((floats, generator.uniform, 5e-6), (doubles, generator.fine_uniform, 1e-14)):
        expected = np.r_[normals(u, 3), log_normals(u, 2), normals(u, 2), log_normals(u, 2)]
        np.testing.assert_allclose(actual, expected, rtol=error, atol=error)


@pytest.mark.parametrize("offset", range(4))
def test_philox_draws_four_at_a_time(gpu_stream, kernels, offset):
    out = gpu_stream.empty(30, np.float64)
    kernels("random").kernel("fours").launch(gpu_stream, 1, 1, offset, out)
    actual, generator = gpu_stream.to_host(out), Philox(7, 0, offset)
    u, fine = generator.uniform, generator.fine_uniform
    assert actual[:4].tolist() == [generator.draw() for _ in range(4)]
    expected = np.r_[[u() for _ in range(4)], [fine() for _ in range(6)], normals(u, 4), log_normals(u, 4)]
    np.testing.assert_allclose(actual[4:22], expected, rtol=5e-6, atol=5e-6)
    np.testing.assert_allclose(actual[22:], np.r_[normals(fine, 4), log_normals(fine, 4)], atol=1e-13)


# For each of the three methods, what NVIDIA's header draws: the sums over 32 threads.
POISSON = {
    3.5: [106, 103, 99, 103, 124, 115, 110, 102],
    100: [3145, 3132, 3184, 3230, 3207, 3260, 3263, 3257],
    1e6: [31996974, 32003947, 32008822, 32003124, 32006067, 32010994, 31992796, 31998859],
}


@pytest.mark.parametrize("mean", POISSON)
def test_poisson_draws(gpu_stream, kernels, mean):
    out = gpu_stream.empty((32, 8), np.uint32)
    kernels("random").kernel("poisson").launch(gpu_stream, 1, 32, mean, out)
    assert gpu_stream.to_host(out).sum(axis=0).tolist() == POISSON[mean]
