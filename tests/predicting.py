"""The predict command within the test's process, where something can happen at an exact row."""

from foveate.cli.predict import Wanted, run_predict
from foveate.photos.pool import Pool


def predict(model, *inputs, midway=lambda: None, after=8, **wanted):
    def progress(results, title, total):
        for index, result in enumerate(results):
            if index == after:
                midway()
            yield result

    wanted = Wanted(None, None, False, 1, None, None)._replace(**wanted)
    pool = Pool(1, progress)
    run_predict(model, list(map(str, inputs)), wanted, None, pool, None)
