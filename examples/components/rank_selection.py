"""A selection scheme of your own: a parent is drawn by its rank in the niche, not its fitness."""

import sxcs


def by_rank(niche, rng):
    order = (niche["fitness"] / niche["numerosity"]).argsort(kind="stable")
    return int(rng.choices(order, weights=niche["numerosity"][order].cumsum() ** 2)[0])


def main():
    agent = sxcs.XCS.for_problem(
        "multiplexer-6", preset="classic", selection=by_rank, random_state=0
    )
    outcome = agent.train("multiplexer-6")
    print(f"Solved: {outcome.solved}, after {outcome.trials} trials")
    print(agent.rules())
    return outcome


if __name__ == "__main__":
    main()
