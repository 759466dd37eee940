"""A representation of your own: one test a variable, with uniform crossover."""

import sxcs
from sxcs.components import Representation, check_representation


class UniformStrings(Representation):
    """A condition is a tuple of clauses. `test` makes one that is true of the current input."""

    tests_per_variable = 1

    def cross(self, a, b, rng):
        swapped = {variable: rng.random() < 0.5 for variable in self.language.variables}
        children = [], []
        for side, parent in enumerate((a, b)):
            for clause in parent:
                children[side ^ swapped[clause.variables[0]]].append(clause)
        return self.fitted(children[0], rng), self.fitted(children[1], rng)

    def mutate(self, condition, situation, rng):
        kept = tuple(clause for clause in condition if rng.random() >= self.mutation_rate)
        return self.specify(kept, situation, self.mutation_rate, rng)


def main():
    check_representation(UniformStrings)
    agent = sxcs.XCS.for_problem(
        "multiplexer-6", preset="classic", conditions=UniformStrings, random_state=0
    )
    outcome = agent.train("multiplexer-6")
    print(f"Solved: {outcome.solved}, after {outcome.trials} trials")
    print(agent.rules())
    return outcome


if __name__ == "__main__":
    main()
