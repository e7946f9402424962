"""A fine-tuned model's speed beside `generate` of transformers, and its worth as a reranker for another model.

    python benchmarks/pretrained.py speed MODEL CORPUS
    python benchmarks/pretrained.py rerank MODEL CORPUS --of dgs-weather-best

The peer runs the fine-tuned weights in the base model's own class, with the same smaller vocabulary, in float32, on one
thread, with the same beam and length limits, in batches sorted by length.
"""

import argparse

import numpy as np
from machine import processor
from timing import fastest

import ungloss
from ungloss.decoding.ranking import expected_agreement
from ungloss.inference.engine import padded
from ungloss.inference.loading import find_model
from ungloss.text.tokenizer import BOS, EOS, PAD

SENTENCES, BATCH = 48, 16
WEIGHTS = (0, 0.1, 0.2, 0.4, 0.7, 1.0)


def bleu(texts, examples):
    return ungloss.score(texts, [example.text for example in examples], metrics=["bleu4"], intervals=False)["bleu4"]


def library_model(folder):
    """For the T5 families, whose decoders start from one token."""
    import torch
    import transformers

    from ungloss.nn.stored import stored_network

    network = stored_network(folder, folder.manifest.members[0])
    tokens = {"pad_token_id": PAD, "eos_token_id": EOS, "decoder_start_token_id": BOS}
    config = transformers.AutoConfig.for_model(**network.base.config | tokens | {"vocab_size": network.target_size})
    config.scale_decoder_outputs = network.base.output_scale != 1
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    model.load_state_dict(network.state_dict(), strict=False)
    model.set_input_embeddings(network.source_embedding)
    model.lm_head = torch.nn.Linear(network.width, network.target_size)
    model.lm_head.load_state_dict({"weight": network.output.weight[: network.target_size], "bias": network.output.bias})
    return model


def speed(name, corpus):
    import torch

    torch.set_num_threads(1)
    model, peer, examples = ungloss.load(name, threads=1), library_model(find_model(name)), corpus.test[:SENTENCES]
    examples = sorted(examples, key=lambda example: len(model.tokenize(example.gloss)))
    lines, texts = [example.gloss for example in examples], {}

    def by_peer(some, size):
        texts["generate"] = []
        for start in range(0, len(some), size):
            rows = [model.tokenizer.encode_glosses(line).ids for line in some[start : start + size]]
            source = torch.from_numpy(padded(rows, len(rows[-1])))
            search = {"num_beams": model.search.beam, "length_penalty": model.search.length_penalty}
            limit = int(len(rows[-1]) * model.engine.lengths.ratio) + 10
            found = peer.generate(
                source, attention_mask=source != PAD, max_new_tokens=limit, early_stopping=True, **search
            )
            texts["generate"] += map(model.tokenizer.decode, found.tolist())

    def by_ungloss(some, size):
        found = model.translate(some) if size > 1 else map(model.translate, some)
        texts["Ungloss"] = [each.text for each in found]

    print(f"{processor()}; {find_model(name).manifest.results['precision']}")
    for label, some, size in (("One at a time", lines[::4], 1), ("In batches", lines, BATCH)):
        calls = {call: lambda call=call, some=some, size=size: call(some, size) for call in (by_ungloss, by_peer)}
        ours, theirs = fastest(calls, rounds=2).values()
        print(
            f"{label}: {len(some) / ours:.1f} sentences a second against {len(some) / theirs:.1f}, {theirs / ours:.2f}×"
        )
    print(", ".join(f"{who}: BLEU {bleu(own, examples):.2f}" for who, own in texts.items()))


def rerank(name, corpus, of):
    """The fine-tuned model's log-probability joins the other's scores, with a weight chosen on dev."""
    import msgspec

    judge, model = ungloss.load(name), ungloss.load(of)
    plain = msgspec.structs.replace(model.search, consensus=0)

    def scored(examples):
        found = model.candidates([example.gloss for example in examples], model.search.beam)
        options = [
            (example.gloss, each.text(n))
            for example, each in zip(examples, found, strict=True)
            for n in range(len(each.hypotheses))
        ]
        sources = [judge.read_line(0, line)[1] for line, _ in options]
        targets = [judge.tokenizer.encode_text(text) for _, text in options]
        forced = iter(total for total, _ in judge.engine.force(sources, targets))
        return [(each, np.array([next(forced) for _ in each.hypotheses])) for each in found]

    def choose(each, extra, weight):
        if not each.hypotheses:
            return ""
        scores = np.array([score for score, _ in sorted(each.ranked(plain), key=lambda pair: pair[1])])
        # The mean for each token is taken out, so that the weight does not shorten the text.
        lengths = np.array([len(tokens) + 1 for tokens, _ in each.hypotheses])
        scores += weight * (extra - lengths * extra.sum() / lengths.sum())
        if model.search.consensus:
            scores = expected_agreement(scores, each.agreements, model.search.consensus)
        return each.text(int(np.argmax(scores)))

    dev, test = scored(corpus.dev), scored(corpus.test)
    on_dev = {weight: bleu([choose(*pair, weight) for pair in dev], corpus.dev) for weight in WEIGHTS}
    print("Dev BLEU by weight:", ", ".join(f"{weight}: {score:.2f}" for weight, score in on_dev.items()))
    for weight in dict.fromkeys([0, max(on_dev, key=on_dev.get)]):
        print(f"Test BLEU with weight {weight}: {bleu([choose(*pair, weight) for pair in test], corpus.test):.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "rerank"])
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--of", default="dgs-weather-best", help="the model whose candidates are reranked")
    args = parser.parse_args()
    corpus = ungloss.read_corpus(args.corpus)
    speed(args.model, corpus) if args.what == "speed" else rerank(args.model, corpus, args.of)


if __name__ == "__main__":
    main()
