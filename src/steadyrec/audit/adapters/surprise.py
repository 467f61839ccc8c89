"""Any algorithm of Surprise."""

import numpy as np
from surprise import SVD, Dataset, Reader

from steadyrec.arrays import Floats, Ints
from steadyrec.audit.adapters.common import PeerAdapter
from steadyrec.data import Ratings


class Adapter(PeerAdapter):
    def train(self, ratings: Ratings, seed: int) -> None:
        rows = zip(ratings.users.tolist(), ratings.items.tolist(), ratings.values.tolist(), strict=True)
        trainset = Dataset(Reader(rating_scale=ratings.scale)).construct_trainset([(*row, None) for row in rows])
        if getattr(self.model, "random_state", 0) is None:
            self.model.random_state = seed
        self.model.fit(trainset)
        self._inner_items = np.array([trainset.to_inner_iid(item) for item in range(ratings.n_items)])

    def rank_user(self, user: int, items: Ints) -> Floats | list[float]:
        model = self.model
        if type(model) is not SVD:
            return [model.predict(user, item, clip=False).est for item in items.tolist()]
        # Surprise makes a Python call for each pair, which would take longer than fitting its most used model.
        row, columns = model.trainset.to_inner_uid(user), self._inner_items[items]
        biases = model.trainset.global_mean + model.bu[row] + model.bi[columns] if model.biased else 0
        return np.asarray(biases + model.qi[columns] @ model.pu[row])
