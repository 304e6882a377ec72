import numpy as np

from sentorder_torch.networks.vocabulary import Vocabulary
from sentorder_torch.runtime.lookup import directory_of


def test_the_directory_is_kept_until_the_keys_change():
    vocabulary = Vocabulary(16)
    assert vocabulary.directory() is vocabulary.directory()
    vocabulary.keys.numpy()[0] = 1 << 60
    assert np.array_equal(vocabulary.directory(), directory_of(np.array([1 << 60])))
    vocabulary.keys.numpy()[0] = -1 << 60
    vocabulary.freeze()
    assert np.array_equal(vocabulary.directory(), directory_of(np.array([-1 << 60])))
