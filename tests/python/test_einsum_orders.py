"""The orders that are found, beside opt_einsum's."""

import importlib.util
import itertools

import numpy as np
import polykern as pk
import pytest
from networks import count_operations, lattice, path_by_opt_einsum, query, random_network
from random_einsum import random_expression, seeds
from support import skip_without_tool

pytestmark = pytest.mark.host


def check_against_opt_einsum(terms, sizes, optimize):
    skip_without_tool(not importlib.util.find_spec("opt_einsum"), "opt_einsum is not installed")
    ours, theirs = query(terms, sizes, memory_limit=-1), path_by_opt_einsum(terms, sizes, optimize)
    assert ours.operations == pytest.approx(count_operations(terms, sizes, ours.path), rel=1e-12)
    assert count_operations(terms, sizes, ours.path) <= count_operations(terms, sizes, theirs)
    assert ours.gradient_operations <= 3 * ours.operations


@pytest.mark.parametrize("seed", seeds(10, 60))
def test_up_to_12_operands_cost_no_more_than_dp(seed):
    random = np.random.default_rng(seed)
    check_against_opt_einsum(*random_network(random, 3 + seed % 10, (2, 2, 1, 3) if seed % 3 else (2,)), "dp")


@pytest.mark.parametrize("seed", seeds(3, 12))
def test_large_random_networks_cost_no_more_than_greedy(seed):
    random = np.random.default_rng(seed)
    check_against_opt_einsum(
        *random_network(random, random.integers(50, 201), (2, 2, 3) if seed % 3 else (2,)), "greedy"
    )


@pytest.mark.parametrize("sides", [(7, 8), (10, 10), (14, 14), (2, 60), (4, 50), (4, 4, 4), (5, 6, 6), (200,)])
@pytest.mark.parametrize("size", [2, 5])
def test_lattices_cost_no_more_than_greedy(sides, size):
    check_against_opt_einsum(*lattice(sides, size), "greedy")


@pytest.mark.parametrize("seed", range(4))
def test_a_few_operands_get_the_best_of_all_orders(seed):
    terms, sizes = random_network(np.random.default_rng(seed), 6, (1, 2, 3))
    paths = itertools.product(*[itertools.combinations(range(left), 2) for left in range(6, 1, -1)])
    assert query(terms, sizes).operations == min(count_operations(terms, sizes, path) for path in paths)


def test_an_outer_product_comes_first_where_that_is_cheapest():
    assert query([[0], [1], [0, 1, 2], [2]], [2, 2, 1000]).path == [(0, 1), (0, 1)]


def test_a_memory_limit_trades_operations_for_memory():
    terms, sizes = [[0, 1], [1, 2], [2, 3], [0, 3]], [10, 20, 100, 20]
    paths = [[(0, 1), (0, 1)], [(1, 2), (0, 1)], [(0, 2), (0, 1)]]
    known = [query(terms, sizes, path=path) for path in paths]
    for limit in sorted(info.memory for info in known):
        fitting = min(info.operations for info in known if info.memory <= limit)
        assert query(terms, sizes, memory_limit=int(limit)).operations == fitting
    assert len({query(terms, sizes, memory_limit=int(info.memory)).operations for info in known}) > 1
    with pytest.raises(pk.LimitError, match=f"needs {min(info.memory for info in known):.0f} bytes"):
        query(terms, sizes, memory_limit=1000)


def test_a_network_beyond_all_memory_is_refused():
    random = np.random.default_rng(0)
    terms = [random.choice(2000, 32, replace=False).tolist() for _ in range(300)]
    with pytest.raises(pk.LimitError, match="but memory_limit is 1000000"):
        query([*terms, []], [2] * 2000, memory_limit=10**6)


def test_the_search_repeats_and_its_path_can_be_given_back():
    terms, sizes = lattice((6, 6), 3)
    found = query(terms, sizes)
    with pk.Queue():
        assert query(terms, sizes) == found
    assert query(terms, sizes, path=found.path) == found


def test_all_gradients_cost_at_most_three_times_the_result():
    for seed in range(300):
        subscripts, shapes = random_expression(np.random.default_rng(seed))
        info = pk.einsum_path(subscripts, *[np.empty(shape) for shape in shapes])
        assert info.gradient_operations <= 3 * info.operations, subscripts
