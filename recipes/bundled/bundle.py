"""Put a trained model into the package: int8 only, with its recipe's card and its scores on the corpus's test set.

ungloss train CORPUS -o runs/NAME --config recipes/bundled/NAME.toml
python recipes/bundled/bundle.py NAME runs/NAME CORPUS
"""

import argparse
import shutil
from pathlib import Path

from msgspec.structs import replace

import ungloss
from ungloss.config import Settings
from ungloss.inference.folder import ModelFolder
from ungloss.training.finishing import described
from ungloss.training.settings import flat_settings, requested_values, with_values, without_folders

HERE = Path(__file__).parent
BUNDLED = HERE.parents[1] / "src" / "ungloss" / "bundled"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", choices=[recipe.stem for recipe in HERE.glob("*.toml")])
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus")
    args = parser.parse_args()
    folder = ModelFolder(args.model)
    manifest = folder.manifest
    asked = requested_values(None, HERE / f"{args.name}.toml", None)
    recipe, trained = with_values(Settings(), asked), flat_settings(manifest.settings)
    wanted = flat_settings(without_folders(recipe))
    if other := [key for key in asked if not key.startswith("card.") and wanted[key] != trained[key]]:
        parser.error(f"{args.model} was not trained by this recipe: it differs in {', '.join(other)}.")

    scores = ungloss.evaluate(args.model, args.corpus, split="test", metrics=["bleu4", "chrf"])
    float_weights = {member.weights for member in manifest.members}
    checksums = {name: checksum for name, checksum in manifest.checksums.items() if name not in float_weights}
    results = manifest.results | {
        "example": recipe.card.examples[0],
        "test": {key: scores[key] for key in ("sentences", "bleu4", "chrf")},
    }
    settings = replace(manifest.settings, card=recipe.card)  # An earlier stage is no base that needs credit.
    files = {name: folder.read(name) for name in checksums}
    files |= described(args.name, replace(manifest, settings=settings, results=results, checksums=checksums, bases=()))
    target = BUNDLED / args.name
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    for name, content in files.items():
        (target / name).write_bytes(content)
    print(f"{args.name}: {sum(map(len, files.values())) / 1e6:.2f} MB, test BLEU {scores['bleu4']:.2f}")


if __name__ == "__main__":
    main()
