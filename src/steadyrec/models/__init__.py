"""Recommenders. Each lives in the module of its name: `user-knn` in `user_knn.py`. `base` says what one is."""
