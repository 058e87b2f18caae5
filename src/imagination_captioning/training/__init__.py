"""What training needs: for now, the cache of frozen-backbone features."""
