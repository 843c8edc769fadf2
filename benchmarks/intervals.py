"""How often the report's 95% intervals cover the truth, in simulated studies."""

import pandas as pd
import typer

from support import simulated

DESIGNS = {
    "paper": {"people": 600, "times": 10},
    "small": {"people": 20, "times": 10},
    "few images": {"people": 60, "times": 2},
    "no variation": {"people": 60, "times": 4, "image_sd": 0, "person_sd": 0},
}


def main(runs: int = 500) -> None:
    found = {name: simulated.coverage(runs, **design) for name, design in DESIGNS.items()}
    print((100 * pd.DataFrame(found)).round(1))


if __name__ == "__main__":
    typer.run(main)
