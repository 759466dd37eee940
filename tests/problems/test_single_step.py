"""What every problem promises, and the single-step problems against their definitions."""

import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from sxcs.primitives import Category, Variable
from sxcs.primitives.errors import InputError
from sxcs.problems import SingleStepProblem, catalogue, make, noisy, switched

SIZED = [
    "multiplexer-6",
    "multiplexer-264",
    "layered-multiplexer-6",
    "skewed-multiplexer-11",
    "real-multiplexer-6",
    "parity-multiplexer-18",
    "parity-5",
    "hidden-parity-5-20",
    "carry-12",
    "majority-7",
    "monks-1",
    "monks-2",
    "monks-3",
    "corridor-5",
]
CASES = [(name, {}) for name in [*SIZED, *filter(str.islower, catalogue())]] + [
    ("multiplexer-6", {"sensor_noise": 0.1, "payoff_noise": 50, "switch_after": 100}),
    ("light-sensors", {"sensor_noise": 0.3}),
    ("maze4", {"slip": 0.25, "sensor_noise": 0.2, "payoff_noise": 10}),
    ("woods2", {"coding": "bits"}),
    ("gift-packing", {"scale": True}),
]
every_problem = pytest.mark.parametrize(("name", "options"), CASES, ids=str)


def play(problem, steps, seed=None):
    """The observations acted on, the actions, and the rewards."""
    actions = np.random.default_rng(0).integers(len(problem.actions), size=steps)
    observation, _ = problem.reset(seed=seed)
    observations, rewards = [], []
    for action in actions:
        observations.append(observation)
        observation, reward, terminated, truncated, _ = problem.step(action)
        rewards.append(reward)
        if terminated or truncated:
            observation, _ = problem.reset()
    return np.array(observations), actions, np.array(rewards)


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


def binary(bits):
    return int("".join(map(str, bits)), 2)


def multiplex(bits, address_bits):
    return bits[address_bits + binary(bits[:address_bits])]


@every_problem
@pytest.mark.filterwarnings("error")
def test_passes_the_gymnasium_checker(name, options):
    check_env(make(name, **options), skip_render_check=True)


@every_problem
def test_a_seed_repeats_a_run_and_a_pickle_continues_it(name, options):
    problem = make(name, **options)
    first = play(problem, 300, seed=1)
    assert all(observation in problem.observation_space for observation in first[0])
    assert same(first, play(problem, 300, seed=1))
    copy = pickle.loads(pickle.dumps(problem))
    assert same(play(problem, 300), play(copy, 300))


@pytest.mark.parametrize(
    ("name", "definition"),
    [
        ("multiplexer-3", lambda x: multiplex(x, 1)),
        ("multiplexer-11", lambda x: multiplex(x, 3)),
        ("multiplexer-135", lambda x: multiplex(x, 7)),
        ("layered-multiplexer-6", lambda x: multiplex(x, 2)),
        ("skewed-multiplexer-20", lambda x: multiplex(x, 4)),
        ("real-multiplexer-6", lambda x: multiplex(x, 2)),
        (
            "parity-multiplexer-18",
            lambda x: multiplex([x[i] ^ x[i + 1] ^ x[i + 2] for i in range(0, 18, 3)], 2),
        ),
        ("parity-5", lambda x: sum(x) % 2),
        ("hidden-parity-3-20", lambda x: x[0] ^ x[1] ^ x[2]),
        ("carry-12", lambda x: binary(x[:6]) + binary(x[6:]) >= 2**6),
        ("carry-140", lambda x: binary(x[:70]) + binary(x[70:]) >= 2**70),
        ("majority-7", lambda x: sum(x) >= 4),
        ("majority-6", lambda x: sum(x) >= 4),
        ("biased-identity", lambda x: x[0]),
    ],
)
def test_the_best_action_follows_the_definition(name, definition):
    problem = make(name)
    inputs = problem.test_inputs(np.random.default_rng(0))
    expected = [definition(bits) for bits in (inputs >= 0.5).astype(int).tolist()]
    assert problem.payoffs(inputs).argmax(axis=1).tolist() == expected


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("balance-scale", [288, 49, 288]),
        ("monks-1", [216, 216]),
        ("monks-2", [290, 142]),
        ("monks-3", [204, 228]),
    ],
)
def test_concepts_have_the_published_class_counts(name, counts):
    problem = make(name)
    inputs = problem.all_inputs()
    assert len(np.unique(inputs, axis=0)) == sum(counts)
    assert (problem.payoffs(inputs) == 1000).sum(axis=0).tolist() == counts
    drawn = problem.sample(20_000, np.random.default_rng(0))
    assert np.array_equal(np.unique(drawn, axis=0), inputs)


def test_inputs_to_score_on_are_all_or_five_thousand():
    rng = np.random.default_rng(0)
    assert len(np.unique(make("multiplexer-11").test_inputs(rng), axis=0)) == 2048
    for name in "parity-13", "multiplexer-70", "light-sensors":
        assert len(make(name).test_inputs(rng)) == 5000


def test_layered_rewards_rise_by_niche():
    inputs = np.array([[0, 0, 0, 1, 1, 1], [0, 0, 1, 0, 0, 0], [1, 1, 0, 0, 0, 1]])
    assert make("layered-multiplexer-6").payoffs(inputs).tolist() == [
        [300, 0],
        [100, 400],
        [700, 1000],
    ]


def test_skewed_inputs():
    observations, _, _ = play(make("skewed-multiplexer-6", ones=0.9), 2000, seed=0)
    assert observations.mean() == pytest.approx(0.9, abs=0.02)


def test_identity_rewards():
    states = np.array([[0], [1]])
    assert make("identity").payoffs(states).tolist() == [[1000, 0], [0, 1000]]
    assert make("biased-identity").payoffs(states).tolist() == [[1000, 0], [0, 200]]
    assert make("biased-identity", c=350).payoffs(states).tolist() == [[350, 0], [0, 200]]


def test_light_sensor_table_with_flipped_labels_and_irrelevant_columns():
    problem = make("light-sensors")
    table, labels = problem.table(1000, 3)
    brighter = table.eval("x0 + x1 + x2 + x3 > x4 + x5 + x6 + x7")
    assert labels.tolist() == np.where(brighter, "left", "right").tolist()
    wide, flipped = problem.table(1000, 3, flipped=0.1, irrelevant=20)
    assert wide.shape == (1000, 28)
    assert wide[table.columns].equals(table)
    assert (flipped != labels).sum() == 100


def test_tables_hold_categories_and_truth_values():
    table, labels = make("monks-1").table(200, 0)
    expected = (table.head_shape == table.body_shape) | (table.jacket_color == "red")
    assert labels.tolist() == expected.tolist()
    assert (make("parity-3").table(5, 0)[0].dtypes == "bool").all()


def test_steps_pay_for_the_input_shown():
    problem = make("balance-scale")
    observations, actions, rewards = play(problem, 600, seed=0)
    assert np.array_equal(rewards, problem.payoffs(observations)[np.arange(600), actions])


def test_sensor_noise_misreads_inputs_but_pays_for_the_true_ones():
    clean = make("monks-1")
    seen, _, rewards = play(noisy(clean, sensor_noise=0.2), 250, seed=0)
    true, _, true_rewards = play(clean, 250, seed=0)
    assert (seen != true).mean() == pytest.approx(0.2, abs=0.04)
    assert np.array_equal(rewards, true_rewards)


def test_sensor_noise_on_numbers_is_a_share_of_the_span():
    seen, _, _ = play(make("balance-scale", sensor_noise=0.05), 250, seed=0)
    true, _, _ = play(make("balance-scale"), 250, seed=0)
    assert (seen - true)[true == 3].std() == pytest.approx(0.05 * 4, rel=0.2)


def test_payoff_noise_leaves_the_scored_payoffs_clean():
    problem = make("multiplexer-6", payoff_noise=100)
    observations, actions, rewards = play(problem, 3000, seed=0)
    payoffs = problem.payoffs(observations)
    assert set(payoffs.flat) == {0, 1000}
    assert (rewards - payoffs[np.arange(3000), actions]).std() == pytest.approx(100, rel=0.1)


def test_categories_switch_at_the_very_trial():
    original = make("multiplexer-6")
    problem, inputs = switched(original, 300), original.all_inputs()
    assert np.array_equal(problem.payoffs(inputs), original.payoffs(inputs))
    observations, actions, rewards = play(problem, 600, seed=0)
    unswitched = original.payoffs(observations)[np.arange(600), actions]
    assert (rewards == unswitched).tolist() == [True] * 300 + [False] * 300
    assert np.array_equal(problem.payoffs(inputs), 1000 - original.payoffs(inputs))


def test_noise_and_a_switch_combine_in_either_order():
    problem = make("parity-3")
    inside = switched(noisy(problem, payoff_noise=5), 50)
    outside = noisy(switched(problem, 50), payoff_noise=5)
    assert same(play(inside, 100, seed=0), play(outside, 100, seed=0))


class Thermostat(SingleStepProblem):
    def __init__(self):
        room = Variable("room", Category, categories=["hall", "cellar"])
        super().__init__([Variable("degrees"), room], ["off", "heat"])

    def sample(self, count, rng):
        return np.column_stack([rng.normal(18, 5, count), rng.integers(2, size=count)])

    def payoffs(self, inputs):
        return np.column_stack([inputs[:, 0], 36 - inputs[:, 0]])


def test_a_users_problem_needs_two_methods():
    table, labels = Thermostat().table(50, 0)
    assert set(table.room) == {"hall", "cellar"}
    assert (labels == "heat").tolist() == (table.degrees < 18).tolist()
    with pytest.raises(InputError, match="bounds"):
        noisy(Thermostat(), sensor_noise=0.1)


def test_a_users_wrong_shape_is_named():
    class Flat(Thermostat):
        def payoffs(self, inputs):
            return inputs[:, 0]

    with pytest.raises(InputError, match=r"Flat\.payoffs .* shape"):
        Flat().reset()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("multiplexor-6", {}, "nearest is multiplexer-N"),
        ("", {}, "no problem called"),
        ("multiplexer-7", {}, "3, 6, 11, 20"),
        ("parity-multiplexer-6", {}, "9, 18, 33"),
        ("parity-0", {}, "from 1"),
        ("parity-99999999999", {}, "10,000"),
        ("hidden-parity-6-5", {}, "relevant"),
        ("carry-7", {}, "even"),
        ("monks-4", {}, "1 to 3"),
        ("parity-3", {"slip": 0.1}, "no option 'slip'"),
        ("maze4", {"slop": 0.1}, "options are slip"),
        ("maze4", {"slip": 2}, "slip must"),
        ("maze4", {"slip": "much"}, "slip must"),
        ("maze4", {"coding": "hex"}, "coding must"),
        ("maze4", {"switch_after": 5}, "single-step"),
        ("identity", {"c": -1}, "below"),
        ("identity", {"payoff_noise": float("nan")}, "payoff_noise must"),
    ],
)
def test_bad_names_and_options_are_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        make(name, **options)


@pytest.mark.parametrize("name", ["parity-3", "corridor-3"])
def test_bad_steps_are_refused(name):
    problem = make(name)
    with pytest.raises(InputError, match="reset"):
        problem.step(0)
    problem.reset()
    for action in -1, 2:
        with pytest.raises(InputError, match="index from 0 to 1"):
            problem.step(action)
