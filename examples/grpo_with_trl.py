"""TRL's GRPOTrainer, with the coherence of a generation as its reward.

pip install trl
python examples/grpo_with_trl.py [--model NAME|FOLDER] [--steps 150]
Without --model, the policy is a tiny random one whose tokens are whole sentences, so that it learns on a CPU in a
minute. A real run needs a second reward for content: this one does not read the prompt.
"""

import argparse
import tempfile

import tokenizers
import torch
import transformers
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from sentorder_torch.generation import CoherenceReward

PROMPT = "Report:"
SENTENCES = [
    "A barge hit the old harbour bridge on Monday.",
    "The bridge was closed to traffic after the crash.",
    "Engineers then spent a week repairing the damaged pier.",
    "Finally, the bridge reopened on Friday.",
    "She had always preferred green tea.",
    "However, those prices do not include tax.",
    "Stir in the flour until smooth.",
    "He scored twice in the second half.",
]


def tiny_policy() -> tuple[transformers.PreTrainedModel, transformers.PreTrainedTokenizerFast]:
    vocabulary = {token: index for index, token in enumerate(["<pad>", "<eos>", PROMPT, *SENTENCES])}
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, unk_token="<pad>"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="<pad>", eos_token="<eos>")
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(vocabulary), pad_token_id=0, eos_token_id=1, **sizes)
    return transformers.LlamaForCausalLM(config), tokenizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--steps", type=int, default=150)
    options = parser.parse_args()
    torch.manual_seed(0)
    is_tiny = options.model is None
    model, tokenizer = tiny_policy() if is_tiny else (options.model, None)
    prompt = PROMPT if is_tiny else [{"role": "user", "content": "Write a news report of four sentences."}]
    with tempfile.TemporaryDirectory() as folder:
        config = GRPOConfig(
            folder,
            max_steps=options.steps,
            num_generations=16,
            per_device_train_batch_size=16,
            max_completion_length=4 if is_tiny else 200,
            learning_rate=3e-3 if is_tiny else 1e-6,
            lr_scheduler_type="constant",
            use_cpu=not torch.cuda.is_available(),
            bf16=False,
            logging_steps=10,
            save_strategy="no",
            report_to="none",
        )
        trainer = GRPOTrainer(
            model,
            reward_funcs=[CoherenceReward()],
            args=config,
            train_dataset=Dataset.from_dict({"prompt": [prompt] * 64}),
            processing_class=tokenizer,
        )
        trainer.train()
    rewards = [entry[key] for entry in trainer.state.log_history if (key := "rewards/coherence/mean") in entry]
    print("Mean reward, by ten steps:", *(f"{reward:.2f}" for reward in rewards))


if __name__ == "__main__":
    main()
