import numpy as np
import pytest
from scipy import stats

from breedcast.kernels.random import LANES, _fill_arrays, draw_half_chi2, draw_into, fresh_state


def test_each_lane_is_xoshiro128_plus_plus():
    state, uniforms = fresh_state(np.random.default_rng(0)), np.empty(5 * LANES, np.float32)
    s, expected = list(state.view(np.uint32).reshape(4, LANES).copy()), []

    _fill_arrays(state, np.empty(0, np.float32), uniforms)

    def rotated(x, k):
        return x << k | x >> 32 - k

    for _ in range(5):
        expected.append((rotated(s[0] + s[3], 7) + s[0]) / 2**32)
        shifted = s[1] << 9
        for target, source in [(2, 0), (3, 1), (1, 2), (0, 3)]:
            s[target] ^= s[source]
        s[2], s[3] = s[2] ^ shifted, rotated(s[3], 11)
    np.testing.assert_allclose(uniforms, np.ravel(expected), atol=1e-7)


def test_normals_and_uniforms_have_their_distributions_and_are_independent():
    normals, uniforms = np.zeros((2, 2_000_003), np.float32)

    draw_into(np.random.default_rng(0), normals, uniforms)

    assert stats.kstest(normals, stats.norm.cdf).pvalue > 1e-3
    assert stats.kstest(uniforms, stats.uniform.cdf).pvalue > 1e-3
    assert stats.binomtest(int((np.abs(normals) > 3.5).sum()), normals.size, 2 * stats.norm.sf(3.5)).pvalue > 1e-3
    pairs = [(normals[lag:] ** 2, normals[:-lag] ** 2) for lag in (1, LANES)] + [(normals, uniforms)]
    assert max(abs(np.corrcoef(*pair)[0, 1]) for pair in pairs) < 4 / np.sqrt(normals.size)
    assert normals.all()


@pytest.mark.parametrize("df", [0.5, 2, 4.012, 150, 9000])
def test_chi_squared_variables_follow_their_own_counts(df):
    counts, halves = np.resize(np.float32([0, 1, 150]), 300_001), np.empty(300_001, np.float32)

    draw_half_chi2(np.random.default_rng(0), counts, df, halves)

    assert stats.kstest(stats.chi2.cdf(2.0 * halves, counts + df), stats.uniform.cdf).pvalue > 1e-3
