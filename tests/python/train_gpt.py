"""An ordinary GPU script in nanoGPT's style, which knows nothing of shardrand."""

import json
import sys
from contextlib import nullcontext

import torch
from torch import nn
from torch.nn import functional as F


class Gpt(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.places = nn.Embedding(50, 16), nn.Embedding(12, 16)
        self.norm, self.expand, self.project = (
            nn.LayerNorm(16),
            nn.Linear(16, 48),
            nn.Linear(16, 16),
        )
        self.drop = nn.Dropout(0.1)

    def forward(self, tokens):
        places = torch.arange(tokens.size(1), device=tokens.device)
        x = self.drop(self.tokens(tokens) + self.places(places))
        heads = self.expand(self.norm(x)).unflatten(-1, (3, 2, 8)).permute(2, 0, 3, 1, 4)
        y = F.scaled_dot_product_attention(*heads, dropout_p=0.1 * self.training, is_causal=True)
        x = x + self.drop(self.project(y.transpose(1, 2).flatten(2)))
        return x @ self.tokens.weight.T


def run(seed, device, mark=None):
    """With `mark`, this is the script as it would be edited for the mode."""
    mixed, mark = bool(mark) or device == "cuda", mark or nullcontext
    torch.manual_seed(seed)
    model, text = Gpt().to(device), torch.arange(500) ** 2 % 50
    optimiser, losses = torch.optim.AdamW(model.parameters(), lr=0.01), []
    for _ in range(3):
        batch = text[torch.randint(480, (4, 1)) + torch.arange(13)]
        if device == "cuda":
            batch = batch.pin_memory().to(device, non_blocking=True)
        with (
            mark(),
            torch.autocast("cuda", torch.bfloat16, enabled=mixed),
        ):
            loss = F.cross_entropy(model(batch[:, :-1]).flatten(0, 1), batch[:, 1:].flatten())
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad(set_to_none=True)
        losses.append(loss.item())
    tokens = torch.zeros(1, 1, dtype=torch.long, device=device)
    with mark(), torch.no_grad():
        for _ in range(5):
            weights = model.eval()(tokens)[:, -1].softmax(-1)
            tokens = torch.cat([tokens, torch.multinomial(weights, 1)], dim=1)
    return {"losses": losses, "tokens": tokens.tolist()}


if __name__ == "__main__":
    print(json.dumps(run(int(sys.argv[2]), "cuda" if torch.cuda.is_available() else "cpu")))
    sys.exit(int(sys.argv[1] != "--seed"))
