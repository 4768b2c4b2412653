"""The distributional suite: holds a sampler to exact laws and to an oracle's frozen counts."""
