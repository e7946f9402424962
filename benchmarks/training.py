"""Training speed of the `yin2020` preset against OpenNMT-py 3.5.1, in target tokens a second.

    python benchmarks/training.py data/phoenix14t --peer-python PEER/bin/python

Both train the same network on the very same batches, with the same threads, one after the other. Each goes through
the batches twice, and only the second pass is timed. OpenNMT-py is handed ready tensors, so its data loading is free;
it has only float32 on a CPU, so Ungloss is timed in float32 too where that is not its own choice.

The peer needs an environment of its own. Without its pins, it runs on the same PyTorch release as Ungloss:

    python -m venv PEER
    PEER/bin/pip install torch==2.13.0
    PEER/bin/pip install --no-deps OpenNMT-py==3.5.1
    PEER/bin/pip install "numpy<2" configargparse pyahocorasick pyonmttok pyyaml rapidfuzz sacrebleu six tensorboard

This file runs in both environments, so each side imports its own libraries where it uses them.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

AS_PEER = "--as-peer"


def main():
    from machine import processor

    from ungloss import read_corpus
    from ungloss.config import Settings
    from ungloss.training.job import Job
    from ungloss.training.run import plan_run
    from ungloss.training.settings import parse_assignments, requested_values, with_values

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--peer-python", required=True, help="the Python of OpenNMT-py's environment")
    parser.add_argument("--steps", type=int, default=4, help="updates in each pass (default: 4)")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a size, for both sides")
    args = parser.parse_args()

    values = parse_assignments(args.set) | {"threads": args.threads, "device": "cpu"}
    settings, corpus = with_values(Settings(), requested_values("yin2020", None, values)), read_corpus(args.corpus)
    job = Job(plan_run(corpus, settings, {}, None), corpus)
    peer = run_peer(args.peer_python, job, args.steps)
    results = [peer, time_ungloss(job, args.steps)]
    if job.settings.training.precision != "float32":
        exact = with_values(settings, {"training.precision": "float32"})
        results.append(time_ungloss(Job(plan_run(corpus, exact, {}, None), corpus), args.steps))
    if len({result["tokens"] for result in results}) > 1:
        sys.exit(f"The two sides did not train on the same tokens: {results}")

    print(f"{processor()}. {args.threads} threads, {args.steps} updates, {peer['tokens']:,} target tokens.\n")
    print("| Trainer | PyTorch | Parameters | Target tokens a second | Speed-up |\n|---|---|---|---|---|")
    for result in results:
        speed, ratio = result["tokens"] / result["seconds"], peer["seconds"] / result["seconds"]
        print(f"| {result['name']} | {result['torch']} | {result['parameters']:,} | {speed:,.0f} | {ratio:.2f}× |")


def measured(name, network, tokens, seconds):
    import torch

    parameters = sum(weight.numel() for weight in network.parameters())
    return {"name": name, "torch": torch.__version__, "parameters": parameters, "tokens": tokens, "seconds": seconds}


def time_ungloss(job, steps):
    from ungloss.training.hardware import training_mode
    from ungloss.training.loop import Position
    from ungloss.training.member import new_learner

    with training_mode(job.settings.training):
        learner = new_learner(job, job.members[0])
        for _ in range(2):
            learner.position = Position()
            started = time.perf_counter()
            for _ in range(steps):
                learner.step()
            seconds = time.perf_counter() - started
    return measured(f"Ungloss, {job.settings.training.precision}", learner.network, learner.position.tokens, seconds)


def run_peer(python, job, steps):
    from ungloss.text.tokenizer import SPECIALS
    from ungloss.training.member import new_learner

    batches = new_learner(job, job.members[0]).lessons.batches(0)
    if not 0 < (wanted := steps * job.settings.training.accumulation) <= len(batches):
        sys.exit("--steps must be at least 1, and fit in one epoch.")
    with tempfile.TemporaryDirectory() as folder:
        for side, pieces in (("src", job.plan.vocabulary.source), ("tgt", job.plan.vocabulary.target)):
            Path(folder, side).write_text("".join(f"w{n}\t1\n" for n in range(len(SPECIALS), len(pieces))))
        Path(folder, "config.json").write_text(json.dumps(peer_config(job.settings, steps)))
        Path(folder, "batches.json").write_text(json.dumps(batches[:wanted]))
        command = [Path(python).absolute(), Path(__file__).resolve(), AS_PEER, str(job.settings.training.threads)]
        peer = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if peer.returncode:
        sys.exit(f"OpenNMT-py failed:\n{peer.stderr[-3000:]}")
    return json.loads(peer.stdout.splitlines()[-1])


def peer_config(settings, steps):
    network, training = settings.network, settings.training
    return {
        "data": {"corpus": {"path_src": "src", "path_tgt": "tgt"}},  # Required, but never read.
        "src_vocab": "src",
        "tgt_vocab": "tgt",
        "src_vocab_size": settings.text.vocabulary_size + 4,
        "tgt_vocab_size": settings.text.vocabulary_size + 4,
        "vocab_size_multiple": 1,
        "num_workers": 0,
        "seed": 1,
        "encoder_type": "transformer",
        "decoder_type": "transformer",
        "enc_layers": network.encoder_layers,
        "dec_layers": network.decoder_layers,
        "hidden_size": network.width,
        "word_vec_size": network.width,
        "transformer_ff": network.feed_forward,
        "heads": network.heads,
        "add_qkvbias": True,
        "add_ffnbias": True,
        "position_encoding": True,
        "share_decoder_embeddings": network.tie_output,
        "dropout": network.dropout,
        "attention_dropout": 0.0,  # Ungloss has none, so the peer is spared that work too.
        "param_init": 0,
        "param_init_glorot": True,
        "label_smoothing": training.label_smoothing,
        "normalization": "tokens",
        "accum_count": training.accumulation,
        "optim": "adam",
        "adam_beta1": training.betas[0],
        "adam_beta2": training.betas[1],
        "decay_method": "noam",
        "learning_rate": training.learning_rate,
        "warmup_steps": training.warmup_steps,
        "max_grad_norm": training.clip_norm,
        "train_steps": 2 * steps,
    }


def be_the_peer(threads):
    from unittest.mock import MagicMock

    # OpenNMT-py imports these large packages for transforms and scorers that training does not use.
    sys.modules.update({name: MagicMock() for name in ("spacy", "fasttext", "ctranslate2")})
    import torch
    from onmt.bin.train import main as train
    from onmt.trainer import Trainer

    pad, start = 1, 2  # Its padding is 1 and its unknown word 0; all other numbers are as in Ungloss.

    def tensor(rows):
        rows = [torch.tensor([0 if token == pad else token for token in row]) for row in rows]
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=pad).unsqueeze(2)

    batches = [
        {
            "src": tensor(source for source, _ in pairs),
            "srclen": torch.tensor([len(source) for source, _ in pairs]),
            "tgt": tensor([start, *target] for _, target in pairs),
        }
        for pairs in json.loads(Path("batches.json").read_text())
    ]
    own_loop = Trainer.train

    def timed_loop(trainer, _, train_steps, **__):
        trainer.model_saver = None
        for _ in range(2):
            started = time.perf_counter()
            statistics = own_loop(trainer, [(batch, 0) for batch in batches], train_steps)  # 0 numbers its bucket.
            seconds = time.perf_counter() - started
        print(json.dumps(measured("OpenNMT-py 3.5.1, float32", trainer.model, statistics.n_words, seconds)))

    Trainer.train = timed_loop
    torch.set_num_threads(threads)
    sys.argv = ["onmt_train", "-config", "config.json"]
    train()


if __name__ == "__main__":
    be_the_peer(int(sys.argv[2])) if sys.argv[1:2] == [AS_PEER] else main()
