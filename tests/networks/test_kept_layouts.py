import numpy as np

from sentorder_torch.networks.lexical import Lexical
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


def test_packed_weights_are_kept_until_any_parameter_changes():
    network = Lexical(Vocabulary(16))
    assert network.packed_weights().topic is network.packed_weights().topic
    for parameter in network.parameters():
        parameter.data.add_(1)  # which PyTorch's version counter does not see
        fresh = Lexical(Vocabulary(16))
        fresh.load_state_dict(network.state_dict())
        assert all(
            ours.equal(theirs) for ours, theirs in zip(network.packed_weights(), fresh.packed_weights(), strict=True)
        )
