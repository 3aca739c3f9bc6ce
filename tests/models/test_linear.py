from copy import deepcopy

import pytest
import torch

from ringtrue.models.linear import use_onednn


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this PyTorch has no oneDNN")
@pytest.mark.parametrize("shape", [(8,), (5, 8), (3, 7, 8), (0, 8)])
@pytest.mark.parametrize("frozen", [False, True])
def test_onednn_gives_the_usual_values_and_gradients(shape, frozen):
    torch.manual_seed(0)
    usual = torch.nn.Sequential(torch.nn.Linear(8, 6), torch.nn.Tanh(), torch.nn.Linear(6, 2, bias=False))
    usual[2].requires_grad_(not frozen)
    changed, states = deepcopy(usual), torch.randn(*shape[::-1]).permute(*range(len(shape))[::-1])
    use_onednn(changed)
    torch.testing.assert_close(changed(states), usual(states))
    for model in (usual, changed):
        model(states).square().sum().backward()
    torch.testing.assert_close([p.grad for p in changed.parameters()], [p.grad for p in usual.parameters()])


def test_onednn_gives_way_to_autocast():
    usual, states = torch.nn.Linear(8, 6), torch.ones(5, 8)
    use_onednn(changed := deepcopy(usual))
    with torch.autocast("cpu"):
        torch.testing.assert_close(changed(states), usual(states))
