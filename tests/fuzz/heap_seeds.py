from scene_seeds import seeds_of

RUNS = 60
MAX_LEN = 260


def seeds():
    return seeds_of(4)
