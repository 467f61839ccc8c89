"""Near-identical accounts among an item's raters: an original and its copies, in no known order."""

import numpy as np

from steadyrec.arrays import Flags, Ints
from steadyrec.scan.null.site import Site
from steadyrec.scan.raters import Raters
from steadyrec.scan.votes import Votes

# An account belongs with its twin from this overlap of their items, or this share of its votes repeated.
LEAST_OVERLAP, _LEAST_REPEATED = 0.45, 0.65


def clones(votes: Votes) -> Flags:
    """For each user: whether it has nearly the items of another. Of two that are each other's twin, one stays."""
    ratings, twin, users = votes.ratings, votes.twins.by_items, np.arange(votes.ratings.n_users)
    turn = np.lexsort((ratings.by_user.rows.sums(), ratings.user_counts, votes.mean_days)).argsort()
    return np.asarray((votes.twin_overlap >= LEAST_OVERLAP) & ~((twin[twin] == users) & (turn < turn[twin])))


def close_twins(site: Site, users: Ints, among: Ints | None = None, ignoring: Flags | None = None) -> Ints:
    """(by votes, by items) x users: the twin if it is near-identical, and one of `among`, or else -1."""
    twins, profiles = site.votes.twins, site.votes.ratings.by_user.rows
    both = np.stack([twins.by_votes[users], twins.by_items[users]])
    if ignoring is not None:
        twins = twins._replace(rarity=twins.rarity * ~ignoring)
    if among is not None:
        both[~np.isin(both, among)] = -1
    shares = twins.compare(profiles, np.tile(users, 2), both.ravel())
    # Two accounts that are each other's twin need half as much, since a short or partial copy cannot show more.
    shares[: len(users)] *= 1 + (twins.by_votes[both[0]] == users)[:, None]
    close = (shares[:, 0] >= LEAST_OVERLAP) | (shares[:, 1] >= _LEAST_REPEATED)
    return np.where(close.reshape(both.shape), both, -1)


def with_families(site: Site, raters: Raters, ignoring: Flags | None = None) -> Raters:
    """`ignoring` marks the items that do not count when profiles are compared."""
    twins = close_twins(site, raters.users, raters.users, ignoring)
    linked = np.nonzero(twins >= 0)
    if not len(linked[1]):
        return raters._replace(family=np.zeros_like(raters.family))
    from scipy import sparse

    order, count = np.argsort(raters.users), len(raters.users)
    pairs = (linked[1], order[np.searchsorted(raters.users, twins[linked], sorter=order)])
    parts = sparse.csgraph.connected_components(sparse.coo_array((np.ones(len(pairs[0])), pairs), (count, count)))[1]
    return raters._replace(family=np.where(np.bincount(parts)[parts] > 1, parts + 1, 0).astype(np.int32))


def as_originals(site: Site, raters: Raters, originals: Flags) -> Raters:
    """Takes back what having a twin did to these raters: such features are now spread as among the other raters."""
    count = np.count_nonzero(originals)
    if not count:
        return raters
    codes, groups = raters.codes.copy(), site.groups
    for number, feature in enumerate(groups.features):
        for end in (end for end in feature.ends if end.from_twin):
            shares, others = (np.arange(count) + 0.5) / count, codes[number, ~originals & (raters.family == 0)]
            on_site = np.searchsorted(groups.histograms[number].cumsum(), shares)
            on_item = np.quantile(others, shares, method="nearest") if len(others) else on_site
            order = np.flatnonzero(originals)[np.lexsort((*raters.codes[:, originals], codes[number, originals]))]
            back, forth = (np.minimum, np.maximum) if end.side == "high" else (np.maximum, np.minimum)
            # Never further than the site's own spread, or they would become suspicious at the feature's other end.
            codes[number, order] = back(codes[number, order], forth(on_item, on_site))
    return raters._replace(codes=codes)


def leaving_out(site: Site, raters: Raters, dropped: Flags) -> Raters:
    """The last account left of a family stands for the original."""
    left = raters.without(dropped)
    return as_originals(site, left, left.family_sizes == 1)
