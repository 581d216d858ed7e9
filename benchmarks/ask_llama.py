"""All three kinds of study, put to a real model: SmolLM2-135M-Instruct on llama.cpp's server.

    python benchmarks/ask_llama.py [--folder .cache/llama] [--size 8] [--threads 1] [--kinds ...]

It needs `llama-server` on PATH, as from `micromamba create -p DIR -c conda-forge llama.cpp`, and
the packages gguf and huggingface_hub. The model (270 MB) is fetched and converted once. The server
listens on loopback only. The studies are simulated, and each has a plain right answer.
"""

import argparse
import json
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import polars as pl

import rejudge
from rejudge._io.study_answers import read_study_database

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from ask.stand_in import write_table
from collect.studies import free_port, listening

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITALS = {
    **{"France": "Paris", "Japan": "Tokyo", "Italy": "Rome", "Egypt": "Cairo", "Peru": "Lima"},
    **{"Spain": "Madrid", "Kenya": "Nairobi", "Norway": "Oslo", "Cuba": "Havana"},
    **{"Greece": "Athens", "Austria": "Vienna", "Ireland": "Dublin"},
}
TOPICS = {
    "animals": ("The dog chased the cat.", "A horse ate hay.", "Owls hunt mice.", "Bees swarm."),
    "weather": ("It rained all day.", "Snow is due tonight.", "A storm is near.", "Fog lay thick."),
    "sport": ("She won the race.", "The goal came late.", "He served an ace.", "The match ended."),
}


def read_tensors(path):
    """A safetensors file: a JSON header, then the data. A bfloat16 is the top of a float32."""
    content = path.read_bytes()
    (size,) = struct.unpack_from("<Q", content)
    for name, entry in json.loads(content[8 : 8 + size]).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16"
            start, stop = entry["data_offsets"]
            halves = np.frombuffer(content, "<u2", (stop - start) // 2, 8 + size + start)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def convert_model(target):
    import gguf
    from huggingface_hub import snapshot_download

    wanted = ["config.json", "tokenizer*.json", "model.safetensors"]
    source = Path(snapshot_download(MODEL, allow_patterns=wanted))
    config = json.loads((source / "config.json").read_bytes())
    unfinished = target.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    for field, key in {
        "block_count": "num_hidden_layers",
        "context_length": "max_position_embeddings",
        "embedding_length": "hidden_size",
        "feed_forward_length": "intermediate_size",
        "head_count": "num_attention_heads",
        "head_count_kv": "num_key_value_heads",
        "rope_freq_base": "rope_theta",
        "layer_norm_rms_eps": "rms_norm_eps",
    }.items():
        getattr(writer, f"add_{field}")(config[key])

    texts = [text for text, _, _ in gguf.BpeVocab(source).all_tokens()]
    special = json.loads((source / "tokenizer.json").read_bytes())["added_tokens"]
    types = np.full(len(texts), gguf.TokenType.NORMAL)
    types[[token["id"] for token in special]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(texts)
    writer.add_token_types(types.tolist())
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)

    # Within each head, Transformers rotates row i with row i + half; llama.cpp, neighbouring rows.
    width = config["hidden_size"] // config["num_attention_heads"]
    within_head = np.argsort(np.arange(width) % (width // 2), kind="stable")
    renamed = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in read_tensors(source / "model.safetensors"):
        if ".q_proj." in name or ".k_proj." in name:
            values = values[(np.arange(0, len(values), width)[:, None] + within_head).ravel()]
        stem = renamed.get_name(name.removesuffix(".weight"))
        writer.add_tensor(f"{stem}.weight", values.astype("f2") if values.ndim == 2 else values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(target)


def answer_files(folder, size):
    countries = list(CAPITALS)[:size]
    prompts = [(country, f"What is the capital of {country}?") for country in countries]
    answers = [(country, "right", f"It is {CAPITALS[country]}.") for country in countries]
    answers += [(country, "wrong", "It is a banana.") for country in countries]
    write_table(folder / "prompts.csv", "question prompt", prompts)
    write_table(folder / "answers.csv", "question item text", answers)
    return 'prompts = "prompts.csv"\nanswers = "answers.csv"\n'


def rankings(folder, size, ask):
    frame = ask("rankings", "Which answer is correct?", answer_files(folder, size))
    winners = frame.filter(rank=1)
    steady = winners.group_by("question").agg(pl.col("item").n_unique() == 1)["item"]
    return {
        "chose the right answer": f"{(winners['item'] == 'right').sum()} of {winners.height}",
        "chose the first shown": f"{(winners['shown'] == 1).sum()} of {winners.height}",
        "same in both orders": f"{steady.sum()} of {len(steady)}",
    }


def codings(folder, size, ask):
    documents = [(f"{topic}-{n}", TOPICS[topic][n]) for n in range(4) for topic in TOPICS][:size]
    write_table(folder / "documents.csv", "document text", documents)
    write_table(folder / "codebook.csv", "code", [[topic] for topic in TOPICS])
    files = 'documents = "documents.csv"\ncodebook = "codebook.csv"\nsingle = true\n'
    frame = ask("codings", "What is each sentence about?", files)
    right = frame.filter(pl.col("document").str.starts_with(pl.col("code"))).height
    return {
        "chose the right code": f"{right} of {frame.height}",
        "codes chosen": dict(frame["code"].value_counts(sort=True).rows()),
    }


def ratings(folder, size, ask):
    files = answer_files(folder, size // 2) + "scale = [1, 5]\n"
    frame = ask("ratings", "How correct is the answer?", files)
    means = frame.group_by("system").agg(pl.col("rating").mean()).sort("system")
    return {"mean rating": dict(means.rows())}


STUDIES = {"rankings": rankings, "codings": codings, "ratings": ratings}


def run(url, size, kinds):
    def ask(kind, title, keys):
        (folder / "study.toml").write_text(
            f'kind = "{kind}"\ntitle = "{title}"\nrepeats = 2\n{keys}[[models]]\njudge = "smol"\n'
            f'model = "smol"\nbase_url = "{url}"\ntemperature = 0\nmax_tokens = 40\n'
            "concurrency = 1\ntimeout = 600\n"
        )
        models = rejudge.ask(folder / "study.toml", quiet=True).models
        figures.update(models.drop("judge", "cost", "left").row(0, named=True))
        verb = {"rankings": "rank", "codings": "code", "ratings": "rate"}[kind]
        result = getattr(rejudge, verb)(folder / "study.sqlite", quiet=True)
        figures[f"rejudge {verb}"] = " ".join((*result.findings, *result.warnings))
        return read_study_database(folder / "study.sqlite").frame

    for kind in kinds:
        with tempfile.TemporaryDirectory() as name:
            folder, figures = Path(name), {}
            found = STUDIES[kind](folder, size, ask)
        print(kind.title())
        print(*(f"  {key:24} {value}" for key, value in (found | figures).items()), sep="\n")
        if not figures["answered"]:
            sys.exit("FAILED: no valid answer")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folder", type=Path, default=Path(".cache/llama"))
    parser.add_argument("--size", type=int, default=8, choices=range(2, len(CAPITALS) + 1))
    parser.add_argument("--kinds", nargs="+", default=list(STUDIES), choices=STUDIES)
    parser.add_argument("--threads", default="1")
    options = parser.parse_args()
    program, model, port = shutil.which("llama-server"), options.folder / "smol.gguf", free_port()
    if program is None:
        sys.exit("llama-server is not on PATH. It comes with conda-forge's llama.cpp.")
    if not model.exists():
        options.folder.mkdir(parents=True, exist_ok=True)
        convert_model(model)
    command = [program, "--model", model, "--alias", "smol", "--host", "127.0.0.1"]
    command += ["--port", str(port), "--threads", options.threads, "--ctx-size", "2048"]
    with (
        (options.folder / "server.log").open("w") as log,
        listening([*command, "--parallel", "1"], port, stdout=log, stderr=subprocess.STDOUT),
    ):
        while httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).status_code != 200:
            time.sleep(0.5)
        run(f"http://127.0.0.1:{port}/v1", options.size, options.kinds)


if __name__ == "__main__":
    main()
