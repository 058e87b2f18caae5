"""Caption and score millions of images, in `datasets`, Ray Data or Spark, or in shards. See docs/batch.md."""
