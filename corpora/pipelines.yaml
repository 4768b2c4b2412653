# The model that this corpus is listed under plays no part: each pipeline brings its own.
cases:
  - {id: random, catches: components that are right alone and wrong together, generate: pipelines, count: 300}
