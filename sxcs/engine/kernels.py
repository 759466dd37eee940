"""The per-step work of standard XCS, compiled. `rules` is the population's record array.

Kernels are plain loops. Comprehensions, slice assignment and numpy's functions compile slowly.
"""

import math

import numpy as np

from ..memory.jit import ONE, kernel, popcount
from ..primitives.types import Array
from ..search.objective import Objective, loss

INITIAL_FITNESS = 0.01  # F_I
FITNESS_REDUCTION = 0.1  # An offspring's share of its parents' fitness.
BY_NUMEROSITY, BY_FITNESS, BY_CONFIDENCE = range(3)  # How a prediction array weighs rules.
TINY = 1e-100  # Keeps a sum of weights above zero.


@kernel
def match(clauses: Array, top: int, truth: Array, count: int, slot: int) -> Array:
    """The match set [M] of a remembered input."""
    holds = np.empty(count, np.int64)
    for clause in range(count):
        holds[clause] = truth[clause, slot >> 6] >> np.uint64(slot & 63) & ONE
    found = np.empty(top, np.int64)
    size = 0
    for rule in range(top):
        alive = 1
        for at in range(0, clauses.shape[1], 4):
            # Unsigned, so that no index is checked for counting from the end.
            alive = holds[np.uint32(clauses[rule, at])] & holds[np.uint32(clauses[rule, at + 1])]
            alive &= holds[np.uint32(clauses[rule, at + 2])]
            alive &= holds[np.uint32(clauses[rule, at + 3])]
            if not alive & (clauses[rule, at + 3] != 0):
                break
        found[size] = rule
        size += alive
    return found[:size]


@kernel
def _weight(rules: Array, index: int, weighting: int) -> float:
    rule = rules[index]
    if weighting == BY_NUMEROSITY:
        return float(rule.numerosity)
    return float(rule.fitness * (rule.accuracy if weighting == BY_CONFIDENCE else 1.0) + TINY)


@kernel
def prediction_array(rules: Array, match_set: Array, weighting: int, out: Array) -> int:
    """Fill out[0] with each action's prediction, NaN if no rule has it, and out[1] with its
    total fitness. Give the number of actions that have a rule."""
    found = 0
    weights = np.empty(out.shape[1], np.float64)
    for action in range(len(weights)):
        out[0, action] = out[1, action] = weights[action] = 0.0
    for index in match_set:
        rule = rules[index]
        weight = _weight(rules, index, weighting)
        out[0, rule.action] += rule.prediction * weight
        out[1, rule.action] += rule.fitness
        weights[rule.action] += weight
    for action in range(len(weights)):
        out[0, action] /= weights[action]
        found += weights[action] > 0
    return found


@kernel
def prediction_arrays(
    rules: Array, clauses: Array, truth: Array, weighting: int, out: Array
) -> None:
    """`prediction_array` for every input in `truth`, into zeros, matching 64 inputs at a time."""
    rows, actions = len(out), out.shape[2]
    weights = np.empty(rows * actions, np.float64)
    for at in range(len(weights)):
        weights[at] = 0.0
    for index in range(len(clauses)):
        rule = rules[index]
        weight = _weight(rules, index, weighting)
        for word in range(truth.shape[1] if rule.numerosity else 0):
            matched = truth[0, word]
            for at in range(clauses.shape[1]):
                matched &= truth[clauses[index, at], word]
            while matched:
                row = 64 * word + popcount(~matched & matched - ONE)
                out[row, 0, rule.action] += rule.prediction * weight
                out[row, 1, rule.action] += rule.fitness
                weights[row * actions + rule.action] += weight
                matched &= matched - ONE
    for at in range(len(weights)):
        out[at // actions, 0, at % actions] /= weights[at]


@kernel
def advocates(rules: Array, match_set: Array, action: int) -> Array:
    """The action set [A]."""
    found, size = np.empty(len(match_set), np.int64), 0
    for index in match_set:
        found[size] = index
        size += rules[index].action == action
    return found[:size]


@kernel
def survivors(rules: Array, members: Array, births: int) -> Array:
    found, size = np.empty(len(members), np.int64), 0
    for index in members:
        found[size] = index
        size += rules[index].numerosity > 0 and rules[index].serial < births
    return found[:size]


@kernel
def initialise(
    rules: Array, index: int, action: int, time: int, serial: int, mother: int, father: int
) -> None:
    prediction, error, noise, fitness, niche_size = 0.0, 0.0, 0.0, INITIAL_FITNESS, 1.0
    if mother >= 0:
        a, b = rules[mother], rules[father]
        prediction, error = (a.prediction + b.prediction) / 2, (a.error + b.error) / 2
        noise, niche_size = (a.noise + b.noise) / 2, (a.niche_size + b.niche_size) / 2
        fitness = FITNESS_REDUCTION * (a.fitness + b.fitness) / 2
    rule = rules[index]
    rule.prediction, rule.error, rule.noise = prediction, error, noise
    rule.fitness, rule.accuracy, rule.niche_size = fitness, 0.0, niche_size
    rule.centre, rule.miss_rate, rule.bits = prediction, 0.0, 0.0
    rule.action, rule.numerosity, rule.experience = action, 1, 0
    rule.stamp, rule.serial = time, serial


@kernel
def add_copies(rules: Array, index: int, copies: int) -> int:
    rules[index].numerosity += copies
    return rules[index].numerosity  # type: ignore[no-any-return]


@kernel
def widrow_hoff(
    rules: Array, action_set: Array, payoff: float, beta: float, gradient: bool, noise_rate: float
) -> None:
    """Move each rule's error, then its prediction, towards a payoff; plain means at first (MAM)."""
    total_fitness, least_error = TINY, math.inf
    for index in action_set:
        total_fitness += rules[index].fitness
        if rules[index].experience * beta >= 1:
            least_error = min(least_error, rules[index].error)
    for index in action_set:
        rule = rules[index]
        rule.experience += 1
        rate = max(beta, 1 / rule.experience)
        if least_error < math.inf:
            rule.noise += noise_rate * (least_error - rule.noise)
        rule.error += rate * (abs(payoff - rule.prediction) - rule.error)
        step = beta * rule.fitness / total_fitness if gradient else rate
        rule.prediction += step * (payoff - rule.prediction)


@kernel
def rate_accuracy(
    rules: Array, members: Array, threshold: float, alpha: float, nu: float, exponential: bool
) -> None:
    for index in members:
        rule = rules[index]
        excess = (rule.error - rule.noise) / threshold
        if excess < 1:
            rule.accuracy = 1.0
        else:
            rule.accuracy = alpha ** (excess - 1) if exponential else alpha * excess**-nu


@kernel
def share_fitness(rules: Array, action_set: Array, rise: float, fall: float) -> None:
    total = 0.0
    for index in action_set:
        total += (rules[index].accuracy + TINY) * rules[index].numerosity
    for index in action_set:
        rule = rules[index]
        change = (rule.accuracy + TINY) * rule.numerosity / total - rule.fitness
        rule.fitness += change * (rise if change > 0 else fall)


@kernel
def claim_share(rules: Array, child: int, action_set: Array) -> None:
    """A rehearsed offspring's accuracy is known, so its fitness starts at its share."""
    total = rules[child].accuracy
    for index in action_set:
        total += rules[index].accuracy * rules[index].numerosity
    rules[child].fitness = rules[child].accuracy / (total + TINY)


@kernel
def rate_strength(rules: Array, members: Array, floor: float) -> None:
    for index in members:
        rule = rules[index]
        rule.accuracy = max(rule.prediction - floor, 1e-6)
        rule.fitness = rule.accuracy * rule.numerosity


@kernel
def track_niche(rules: Array, action_set: Array, beta: float, weight: float) -> None:
    """Update the niche size estimates. A weighty niche looks smaller, so it loses fewer rules."""
    size = 0
    for index in action_set:
        size += rules[index].numerosity
    for index in action_set:
        rule = rules[index]
        rate = max(beta, 1 / rule.experience) if rule.experience else 1.0
        rule.niche_size += rate * (size / weight - rule.niche_size)


@kernel
def claim_turn(rules: Array, niche: Array, time: int, threshold: float) -> bool:
    """Whether the GA is due in a niche; if so, stamp its rules."""
    waited, size = 0.0, 0
    for index in niche:
        waited += (time - rules[index].stamp) * rules[index].numerosity
        size += rules[index].numerosity
    if size == 0 or waited < threshold * size:
        return False
    for index in niche:
        rules[index].stamp = time
    return True


@kernel
def roulette(rules: Array, niche: Array, draw: float) -> int:
    total = 0.0
    for index in niche:
        total += rules[index].fitness + TINY
    left = draw * total
    for index in niche:
        left -= rules[index].fitness + TINY
        if left < 0:
            return index  # type: ignore[no-any-return]
    return niche[-1]  # type: ignore[no-any-return]


@kernel
def tournament(rules: Array, niche: Array, tau: float, draw: float) -> int:
    """Each microclassifier enters with chance tau, so the winner's rank is geometric."""
    merit, size = np.empty(len(niche), np.float64), 0.0
    for at in range(len(niche)):
        merit[at] = rules[niche[at]].fitness / rules[niche[at]].numerosity
        size += rules[niche[at]].numerosity
    rank = 0.0 if tau == 1 else math.log1p(-draw * (1 - (1 - tau) ** size)) / math.log1p(-tau)
    while True:
        best = 0
        for at in range(len(niche)):
            if merit[at] > merit[best]:
                best = at
        merit[best] = -math.inf
        rank -= rules[niche[best]].numerosity
        size -= rules[niche[best]].numerosity
        if rank < 0 or size == 0:
            return niche[best]  # type: ignore[no-any-return]


@kernel
def choose_fit(rules: Array, top: int, draw: float) -> int:
    """Roulette on fitness over the whole population."""
    living, size = np.empty(top, np.int64), 0
    for index in range(top):
        living[size] = index
        size += rules[index].numerosity > 0
    return roulette(rules, living[:size], draw)


@kernel
def deletion_wheel(rules: Array, top: int, patience: int, delta: float) -> Array:
    """The running total of the rules' votes for deletion."""
    fitness, size = 0.0, 0
    for index in range(top):
        fitness += rules[index].fitness * (rules[index].numerosity > 0)
        size += rules[index].numerosity
    mean = fitness / size
    wheel, total = np.empty(top, np.float64), 0.0
    for index in range(top):
        rule = rules[index]
        due = mean * rule.numerosity
        weak = (rule.experience > patience) & (rule.fitness < delta * due)
        penalty = due / (rule.fitness + 1e-12 * mean) if weak else 1.0
        total += rule.niche_size * rule.numerosity * penalty
        wheel[index] = total
    return wheel


REFUTED, OPEN, PROVED = 0, 1, 2


@kernel
def generality(clauses: Array, facts: Array, truth: Array, general: int, specific: int) -> int:
    """Whether one rule matches all that another does: PROVED by a subset of clauses, REFUTED by
    a remembered input or a variable that only it tests, or else OPEN."""
    length, tested = 0, np.uint64(0)
    while clauses[specific, length]:
        tested |= facts[clauses[specific, length]].variables
        length += 1
    for at in range(clauses.shape[1]):
        clause = clauses[general, at]
        if clause == 0:
            break
        if facts[clause].variables and not facts[clause].variables & tested:
            return REFUTED
    verdict = PROVED
    for mine in range(clauses.shape[1]):
        clause = clauses[general, mine]
        if clause == 0:
            break
        shared = False
        for at in range(length):
            shared |= clauses[specific, at] == clause
        if shared:
            continue
        verdict = OPEN
        for word in range(truth.shape[1]):
            outside = truth[0, word] & ~truth[clause, word]
            for at in range(length):
                outside &= truth[clauses[specific, at], word]
            if outside:
                return REFUTED
    return verdict


@kernel
def possible_subsumers(
    rules: Array,
    clauses: Array,
    facts: Array,
    truth: Array,
    niche: Array,
    child: int,
    experience: int,
    error: float,
    accuracy: float,
) -> Array:
    """The rules of a niche that may be as general as a child, most numerous first.

    A row is: the rule, its verdict, whether it is good enough to subsume, the converse verdict.
    """
    found = np.empty((len(niche), 4), np.int64)
    size = 0
    for index in niche:
        rule = rules[index]
        if index == child or rule.numerosity == 0 or rule.action != rules[child].action:
            continue
        verdict = generality(clauses, facts, truth, index, child)
        if verdict == REFUTED:
            continue
        good = rule.experience > experience and rule.error - rule.noise < error
        good &= rule.accuracy >= accuracy
        converse = generality(clauses, facts, truth, child, index)
        if good or converse != REFUTED:
            at = size
            while at and rules[found[at - 1, 0]].numerosity < rule.numerosity:
                for column in range(4):
                    found[at, column] = found[at - 1, column]
                at -= 1
            found[at, 0], found[at, 1], found[at, 2], found[at, 3] = index, verdict, good, converse
            size += 1
    return found[:size]


@kernel
def subsumed_in_set(
    rules: Array,
    clauses: Array,
    facts: Array,
    truth: Array,
    action_set: Array,
    experience: int,
    error: float,
) -> Array:
    """Rows of: the set's most general good rule, a rule that it may cover, and the verdict."""
    found = np.empty((len(action_set), 3), np.int64)
    general, widest, size = -1, -1, 0
    for index in action_set:
        rule = rules[index]
        if rule.experience > experience and rule.error - rule.noise < error:
            reach = 0  # The remembered inputs that it matches.
            for word in range(truth.shape[1]):
                matched, at = truth[0, word], 0
                while clauses[index, at]:
                    matched &= truth[clauses[index, at], word]
                    at += 1
                reach += popcount(matched)
            if reach > widest:
                general, widest = index, reach
    for index in action_set:
        if general >= 0 and index != general:
            verdict = generality(clauses, facts, truth, general, index)
            found[size, 0], found[size, 1], found[size, 2] = general, index, verdict
            size += verdict != REFUTED
    return found[:size]


@kernel
def rehearse(
    rules: Array,
    members: Array,
    clauses: Array,
    truth: Array,
    facts: Array,
    payoffs: Array,
    centre: float,
    tolerance: float,
) -> None:
    """Set rules' parameters from the remembered trials that they match.

    Hits are the payoffs near `centre` or, if that is NaN, near the most typical payoff.
    """
    seen = np.empty(payoffs.shape[1])
    for index in members:
        rule, numbers = rules[index], clauses[index]
        length = trials = 0
        rule.bits = total = 0.0
        while numbers[length]:
            rule.bits += facts[numbers[length]].bits
            length += 1
        for word in range(truth.shape[1]):
            matched = truth[0, word]
            for at in range(length):
                matched &= truth[numbers[at], word]
            while matched:
                seen[trials] = payoffs[rule.action, 64 * word + popcount(~matched & matched - ONE)]
                trials += not math.isnan(seen[trials])
                matched &= matched - ONE
        rule.experience = trials
        if trials == 0:
            continue
        for payoff in seen[:trials]:
            total += payoff
        mean = total / trials
        error, typical = 0.0, seen[0]
        for payoff in seen[:trials]:
            error += abs(payoff - mean)
            typical = payoff if abs(payoff - mean) < abs(typical - mean) else typical
        rule.prediction, rule.error = mean, error / trials
        rule.centre = typical if math.isnan(centre) else centre
        misses = 0
        for payoff in seen[:trials]:
            misses += abs(payoff - rule.centre) > tolerance
        rule.miss_rate = misses / trials


@kernel
def count_trial(
    rules: Array, action_set: Array, payoff: float, tolerance: float, memory_size: int
) -> None:
    """Add one new trial to rehearsed parameters, which are plain means."""
    for index in action_set:
        rule = rules[index]
        if rule.experience == 0:
            rule.prediction = rule.centre = payoff
        rule.experience = min(rule.experience + 1, memory_size)
        rule.error += (abs(payoff - rule.prediction) - rule.error) / rule.experience
        rule.prediction += (payoff - rule.prediction) / rule.experience
        missed = abs(payoff - rule.centre) > tolerance
        rule.miss_rate += (missed - rule.miss_rate) / rule.experience


@kernel
def rate_confidence(rules: Array, members: Array, objective: Objective, nu: float) -> None:
    """Accuracy as a power law of the pessimistic miss rate."""
    for index in members:
        rule = rules[index]
        misses = rule.miss_rate * rule.experience
        rule.accuracy = loss(objective, rule.experience - misses, misses, rule.bits) ** -nu
