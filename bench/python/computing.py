# NumPy's twins of the rows of typescript/computing.ts, with the timing loop of typescript/timing.ts. Takes BUDGET_MS ROW...
import sys
from time import perf_counter

import numpy as np

BATCH_MS, LEAST_BATCHES, CENTRES = 4, 3, 8


def matrix(rows, columns):
    return (np.arange(rows * columns) * 7919 % 1009).astype("f8").reshape(rows, columns)


def step_of(kind, rows, columns):
    X, Y, C = matrix(rows, columns), matrix(rows, columns), matrix(CENTRES, columns)
    mean, down, along, labels = C[0], np.empty(columns), np.empty(rows), np.empty(rows, np.intp)
    D = np.empty((CENTRES, rows))

    def distances():
        # Quicker than one broadcast, whose temporary has an element for every point, centre and axis.
        for k in range(CENTRES):
            np.subtract(X, C[k], out=Y)
            np.einsum("ij,ij->i", Y, Y, out=D[k])

    return {
        "centre": lambda: np.subtract(X, mean, out=Y),
        "sumDown": lambda: X.sum(axis=0, out=down),
        "sumAlong": lambda: X.sum(axis=1, out=along),
        "argmin": lambda: X.argmin(axis=1, out=labels),
        "distances": distances,
    }[kind]


for name in sys.argv[2:]:
    kind, shape = name.split("/")
    step = step_of(kind, *map(int, shape.split("x")))
    best, count, spent, batches = float("inf"), 2, 0, 0
    while spent < float(sys.argv[1]) or batches < LEAST_BATCHES:
        start = perf_counter()
        for _ in range(count):
            step()
        elapsed = 1e3 * (perf_counter() - start)
        spent += elapsed
        if elapsed < BATCH_MS:
            count, batches = 2 * count, 0
        else:
            best, batches = min(best, elapsed / count), batches + 1
    print("result", name, best * 1e6)
