"""Other commands, each on a small input and on ten times as much."""

import random
import tempfile
from pathlib import Path

import numpy as np
from common import SHARED, running, show, timed
from PIL import Image

from support import simulated
from support.files import folder_of, jpeg, saved


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, running() as (server, _):
        root = Path(scratch)

        def both(what: str, command: str) -> None:
            small, large = (
                timed(lambda n=n: server.run(*command.format(n=n, root=root).split()))
                for n in (1, 10)
            )
            show(what, large / small, f"{large:.1f} against {small:.1f} s")

        print(f"--help takes {min(timed(lambda: server.run('--help')) for _ in range(3)):.2f} s")
        server.stop()
        print(f"A second `up` takes {timed(server.start):.1f} s")
        photos = sorted((SHARED / "data/coco/fit/images").iterdir())
        for n in (1, 10):
            folder_of(
                root / f"files{n}", {f"{i}.jpg": jpeg(i + n * 10**5) for i in range(1000 * n)}
            )
            table = simulated.trials(n, people=857 * n, times=10)
            table.to_csv(root / f"table{n}.csv", index=False)
            folder_of(root / "stimuli", {name: jpeg(name) for name in table.stimulus.unique()})
            for path in random.Random(n).sample(photos, 2 * n):
                pixels = np.asarray(Image.open(path).convert("RGB").resize((6000, 4000)))
                folder_of(
                    root / f"large{n}", {path.name: saved(Image.fromarray(pixels), quality=92)}
                )
        server.run("add", "stimuli", root / "stimuli")
        server.run("mine", "stimuli", "--into", "warm", "--sample", "24")
        both("Adding 10,000 files, against 1,000", "add files{n} {root}/files{n}")
        both("Exporting them", "export files{n} --out {root}/exported{n}")
        both("Scoring them with cnn", "score files{n} --model cnn")
        both(
            "Near-duplicates among 1,000, against 100",
            "duplicates files10 --sample {n}00 --seed {n}",
        )
        both("Adding 20 photos of 24 megapixels, against 2", "add large{n} {root}/large{n}")
        both("Mining them", "mine large{n} --into crops{n}")
        both(
            "Analysing 214,000 trials, against 21,400",
            "analyze {root}/table{n}.csv --out {root}/a{n}",
        )
        both("Importing them", "study import s{n} {root}/table{n}.csv --collection stimuli")
        both("Exporting that study", "study export s{n} --out {root}/e{n}")
        both("Its report", "study report s{n} --out {root}/r{n}")


if __name__ == "__main__":
    main()
