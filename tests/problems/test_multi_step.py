"""Mazes and the other multi-step problems: their moves, views and exact values."""

import numpy as np
import pytest

from sxcs.primitives import Variable
from sxcs.primitives.errors import InputError
from sxcs.problems import MultiStepProblem, make, optimum


def start_at(maze, cell):
    return maze.reset(options={"start": maze.cells.index(cell)})[0]


def own_maze(folder, text, **options):
    path = folder / "my maze.txt"
    path.write_bytes(text.encode())
    return make(f"maze:{path}", **options)


@pytest.mark.parametrize("coding", ["names", "bits"])
@pytest.mark.parametrize(
    ("name", "free", "views", "total_steps"),
    [
        ("woods1", 16, 16, 27),
        ("woods2", 288, 70, 486),
        ("maze4", 26, 26, 91),
        ("maze5", 36, 36, 166),
        ("maze6", 36, 36, 187),
        ("woods14", 18, 18, 171),
        ("woods100", 6, 5, 14),
        ("woods101", 10, 8, 29),
        ("woods101-half", 20, 15, 62),
        ("woods102", 26, 18, 84),
        ("maze7", 9, 8, 39),
        ("maze10", 18, 10, 91),
        ("mazef4", 10, 9, 45),
    ],
)
def test_published_mazes(name, free, views, total_steps, coding):
    maze = make(name, coding=coding)
    assert len(maze.starts) == free
    assert len(np.unique(maze.views[list(maze.starts)], axis=0)) == views
    assert maze.optimum == pytest.approx(total_steps / free)
    assert maze.optimum_is_exact


def test_sensors_read_clockwise_from_north():
    maze = make("woods1")
    view = start_at(maze, (1, 2))
    seen = {v.name: v.categories[int(i)] for v, i in zip(maze.variables, view, strict=True)}
    assert {k: v for k, v in seen.items() if v != "free"} == {
        "south": "food",
        "south_west": "obstacle",
    }
    for name, cell, bits in [
        ("woods1", (1, 2), "00 00 00 00 11 10 00 00"),
        ("woods2", (2, 4), "000 000 000 000 000 011 010 110"),
    ]:
        view = start_at(make(name, coding="bits"), cell)
        assert view.tolist() == [int(bit) for bit in bits.replace(" ", "")]


def test_moves_wrap_block_and_end_at_food():
    maze = make("woods1")
    start_at(maze, (0, 0))
    for move, cell in [("north", (0, 0)), ("west", (0, 4)), ("south_west", (1, 3))]:
        assert maze.step(maze.actions.index(move))[1:4] == (0, False, False)
        assert maze.cells[maze.state] == cell
    assert maze.step(maze.actions.index("south_west"))[1:4] == (1000, True, False)


def test_the_step_limit_truncates_but_not_a_last_step_to_the_goal():
    corridor = make("corridor-3", step_limit=3)
    for action, last in (0, (False, True)), (1, (True, False)):
        corridor.reset(options={"start": 0})
        assert [corridor.step(action)[2:4] for _ in range(3)] == [(False, False)] * 2 + [last]


def test_slips_go_to_either_side_equally():
    maze = make("woods1", slip=0.4)
    outcomes = maze.transitions[maze.cells.index((1, 3))][maze.actions.index("north")]
    assert {maze.cells[state]: p for state, p in outcomes.items()} == pytest.approx(
        {(0, 3): 0.6, (0, 2): 0.2, (0, 4): 0.2}
    )


@pytest.mark.parametrize("slip", [0, 0.25, 0.5])
def test_playing_by_the_exact_values_earns_them(slip):
    maze = make("maze4", slip=slip)
    q = maze.q_values(0.99)
    maze.reset(seed=0)
    steps = []
    for start in maze.starts * 100:
        maze.reset(options={"start": start})
        steps.append(1)
        while not maze.step(q[maze.state].argmax())[2]:
            steps[-1] += 1
    assert np.mean(steps) == pytest.approx(maze.optimum, rel=0.03)
    earned = np.mean(1000 * 0.99 ** (np.array(steps) - 1))
    assert earned == pytest.approx(q[list(maze.starts)].max(axis=1).mean(), abs=2)


def test_values_fall_by_the_discount_with_each_step():
    best = np.sort(make("woods14").q_values(0.5).max(axis=1))[::-1]
    assert best == pytest.approx([*(1000 * 0.5 ** np.arange(18)), 0])


def test_the_optimum_says_when_it_is_only_a_bound(monkeypatch):
    assert make("maze4", slip=0.25).optimum_is_exact
    assert not make("woods101", slip=0.25).optimum_is_exact
    monkeypatch.setattr(optimum, "MAX_SEARCH", 3)
    maze = make("woods101")
    assert (maze.optimum, maze.optimum_is_exact) == (2.7, False)


def test_noise_on_a_maze_changes_readings_and_rewards_but_not_moves():
    maze = make("maze4", sensor_noise=0.1, payoff_noise=20, step_limit=10_000)
    maze.reset(seed=0)
    start_at(maze, (1, 1))
    views, rewards, *_ = zip(*[maze.step(0) for _ in range(2000)], strict=True)
    assert maze.cells[maze.state] == (1, 1)
    assert np.mean(views != maze.views[maze.state]) == pytest.approx(0.1, abs=0.01)
    assert np.std(rewards) == pytest.approx(20, rel=0.1)
    assert maze.optimum == 3.5


def test_the_chain_has_kovacs_values():
    chain = make("chain")
    q = dict(zip(chain.variables[0].categories, chain.q_values(0.9).tolist(), strict=True))
    assert q["R"] == pytest.approx([100, 90])
    assert q["Q"] == pytest.approx([81, 90])
    assert q["M"] == pytest.approx([53.14, 59.05], abs=0.01)


@pytest.mark.parametrize("scale", [False, True])
def test_a_closed_box_hides_its_gift_unless_weighed(scale):
    box = make("gift-packing", scale=scale)
    empty, _ = box.reset(seed=0)
    steps = [box.step(box.actions.index(a)) for a in ["wrap", "open", "put_gift", "close", "wrap"]]
    assert [step[1] for step in steps] == [0, 0, 0, 0, 1000]
    assert np.array_equal(empty, steps[3][0]) != scale
    assert box.optimum == 4


@pytest.mark.parametrize(
    "text",
    [
        "TTTTT\nT..FT\nTTTTT",
        "\ufeffTTTTT\r\nT..FT  \r\nTTTTT\r\n\r\n",
        "\n T T T T T\n T . . F T\n T\tT\tT\tT\tT\n",
    ],
)
def test_a_maze_file_as_people_save_it(tmp_path, text):
    maze = own_maze(tmp_path, text)
    assert maze.grid == ("TTTTT", "T..FT", "TTTTT")
    assert maze.optimum == 1.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "free cell"),
        ("T.T", "food"),
        ("T.F\nTT", "Row 2 of the maze has 2 cells"),
        ("#.F", "has '#'"),
        ("TTTTTT\nT.T.FT\nTTTTTT", "row 2, column 2"),
        pytest.param("F" + "." * 10_000, "at most 10,000", id="too many cells"),
    ],
)
def test_bad_maze_files_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        own_maze(tmp_path, text)


def test_a_missing_maze_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.txt"):
        make(f"maze:{tmp_path / 'absent.txt'}")


@pytest.mark.parametrize("start", [-1, 3, 4, "door"])
def test_bad_starts_are_refused(start):
    with pytest.raises(InputError, match="start must"):
        make("corridor-3").reset(options={"start": start})


def test_a_users_model_is_checked_and_solved():
    def coin(heads):
        return MultiStepProblem(
            [Variable("done")],
            ["wait", "toss"],
            views=[[0], [1]],
            transitions=[[{0: 1}, {0: 0.75, 1: heads}], []],
            goals=[1],
        )

    assert coin(0.25).optimum == pytest.approx(4)
    with pytest.raises(InputError, match="add up to 1"):
        coin(0.5)
