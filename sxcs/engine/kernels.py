"""The per-step work of standard XCS, compiled. `rules` is the population's record array.

Kernels are plain loops. Comprehensions, slice assignment and numpy's functions compile slowly.
"""

import math

import numpy as np

from ..memory.jit import ONE, formula, kernel, popcount
from ..primitives.types import Array
from ..search.objective import Objective, loss
from .rows import Rows
from .stream import spin

SLOWEST_FADING = 0.05  # Of the learning rate, for fitness by confidence.
BY_NUMEROSITY, BY_FITNESS, BY_CONFIDENCE = range(3)  # How a prediction array weighs rules.
TINY = 1e-100  # Keeps a sum of weights above zero.


@kernel
def match(rows: Rows, truth: Array, count: int, slot: int) -> Array:
    """The match set [M] of a remembered input."""
    clauses, firsts = rows.clauses, rows.firsts
    holds, failing = np.empty(count, np.int64), np.uint64(0)
    for clause in range(count):
        holds[clause] = truth[clause, slot >> 6] >> np.uint64(slot & 63) & ONE
    for clause in range(min(count, 64)):
        failing |= np.uint64(1 - holds[clause]) << np.uint64(clause)
    found = np.empty(rows.tally[0].top, np.int64)
    size = 0
    for rule in range(len(found)):
        if firsts[rule] & failing:
            continue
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
def matches(living: Array, clauses: Array, truth: Array) -> tuple[Array, Array]:
    """`ends` and `slots`: rule `living[i]` matches the slots `slots[ends[i]:ends[i + 1]]`."""
    matched = np.empty((len(living), truth.shape[1]), np.uint64)
    ends = np.zeros(len(living) + 1, np.int64)
    for i in range(len(living)):
        ends[i + 1] = ends[i]
        for word in range(truth.shape[1]):
            bits = truth[0, word]
            for number in clauses[living[i]]:
                if number == 0:
                    break
                bits &= truth[number, word]
            matched[i, word] = bits
            ends[i + 1] += popcount(bits)
    slots, at = np.empty(ends[-1], np.int32), 0
    for i in range(len(living)):
        for word in range(truth.shape[1]):
            bits = matched[i, word]
            while bits:
                slots[at] = 64 * word + popcount(~bits & bits - ONE)
                bits &= bits - ONE
                at += 1
    return ends, slots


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
        missed = abs(payoff - rule.prediction) - rule.noise
        rule.error = max(rule.error + rate * (missed - rule.error), 0.0)
        step = beta * rule.fitness / total_fitness if gradient else rate
        rule.prediction += step * (payoff - rule.prediction)


@kernel
def accuracies(rules: Array, threshold: float, alpha: float, nu: float, exponential: bool) -> Array:
    out = np.empty(len(rules), np.float64)
    for at in range(len(rules)):
        excess = rules[at].error / threshold
        if excess < 1:
            out[at] = 1.0
        else:
            out[at] = alpha ** (excess - 1) if exponential else alpha * excess**-nu
    return out


@kernel
def shared_fitness(niche: Array, rise: float, fall: float) -> Array:
    total, out = 0.0, np.empty(len(niche), np.float64)
    for at in range(len(niche)):
        total += (niche[at].accuracy + TINY) * niche[at].numerosity
    for at in range(len(niche)):
        change = (niche[at].accuracy + TINY) * niche[at].numerosity / total - niche[at].fitness
        out[at] = niche[at].fitness + change * (rise if change > 0 else fall)
    return out


@kernel
def set_fitness(rules: Array, members: Array, niche: Array, fitness: Array) -> None:
    for at in range(len(members)):
        rules[members[at]].accuracy, rules[members[at]].fitness = niche[at].accuracy, fitness[at]


@kernel
def is_sound(rules: Array, before: Array) -> bool:
    """Whether a credit scheme has changed only what it may, and to usable values."""
    for at in range(len(rules)):
        rule = rules[at]
        if rule.numerosity != before[at].numerosity or rule.action != before[at].action:
            return False
        finite = math.isfinite(rule.prediction + rule.error + rule.fitness)
        if rule.numerosity and not (finite and rule.error >= 0 and rule.fitness >= 0):
            return False
    return True


@kernel
def claim_share(rules: Array, child: int, action_set: Array) -> None:
    """A rehearsed offspring's accuracy is known, so its fitness starts at its share."""
    total = rules[child].accuracy
    for index in action_set:
        total += rules[index].accuracy * rules[index].numerosity
    rules[child].fitness = rules[child].accuracy / (total + TINY)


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
def roulette(niche: Array, draw: float) -> int:
    """Free rows have no chance, so this serves for the whole population too."""
    total, last = 0.0, 0
    for at in range(len(niche)):
        if niche[at].numerosity:
            total, last = total + (niche[at].fitness + TINY), at
    left = draw * total
    for at in range(last):
        if niche[at].numerosity:
            left -= niche[at].fitness + TINY
            if left < 0:
                return at
    return last


@kernel
def donor(rules: Array, entrants: int, stream: Array) -> int:
    """The most accurate of some rules that are drawn by fitness."""
    wheel, total, best = np.empty(len(rules), np.float64), 0.0, -1
    for at in range(len(rules)):
        total += rules[at].fitness + TINY if rules[at].numerosity else 0.0
        wheel[at] = total
    for _ in range(entrants):
        at = spin(wheel, stream)
        if best < 0 or rules[at].accuracy > rules[best].accuracy:
            best = at
    return best


@kernel
def tournament(niche: Array, tau: float, draw: float) -> int:
    """Each microclassifier enters with chance tau, so the winner's rank is geometric."""
    merit, size = np.empty(len(niche), np.float64), 0.0
    for at in range(len(niche)):
        merit[at] = niche[at].fitness / niche[at].numerosity
        size += niche[at].numerosity
    rank = 0.0 if tau == 1 else math.log1p(-draw * (1 - (1 - tau) ** size)) / math.log1p(-tau)
    while True:
        best = 0
        for at in range(len(niche)):
            if merit[at] > merit[best]:
                best = at
        merit[best] = -math.inf
        rank -= niche[best].numerosity
        size -= niche[best].numerosity
        if rank < 0 or size == 0:
            return best


@kernel
def deletion_votes(rules: Array, patience: int, delta: float) -> Array:
    """By niche size; more for a rule with low fitness and more experience than `patience`."""
    total, size, votes = 0.0, 0, np.empty(len(rules), np.float64)
    copies, fitness = np.empty(len(rules), np.float64), np.empty(len(rules), np.float64)
    for at in range(len(rules)):  # Into plain arrays, on which the second loop is vectorised.
        rule = rules[at]
        total += rule.fitness if rule.numerosity else 0.0
        size += rule.numerosity
        votes[at], copies[at] = rule.niche_size * rule.numerosity, rule.numerosity
        fitness[at] = rule.fitness + 1e300 * (rule.experience <= patience)
    mean = total / size
    for at in range(len(rules)):
        due = mean * copies[at]
        votes[at] *= due / (fitness[at] + 1e-12 * mean) if fitness[at] < delta * due else 1.0
    return votes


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
def confidences(rules: Array, objective: Objective, nu: float) -> Array:
    """Accuracy as a power law of the pessimistic miss rate."""
    out = np.empty(len(rules), np.float64)
    for at in range(len(rules)):
        misses = rules[at].miss_rate * rules[at].experience
        out[at] = loss(objective, rules[at].experience - misses, misses, rules[at].bits) ** -nu
    return out


@formula
def fading(objective: Objective) -> float:
    """Late on, a rule may be best only in a rare niche, so its fitness must last between visits."""
    return max(SLOWEST_FADING, objective.hit_weight / objective.miss_weight)
