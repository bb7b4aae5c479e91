"""Fetches SmolLM2-135M-Instruct (Hugging Face, Apache-2.0) and converts it for llama.cpp.

python -m tests.rigs.small_model FILE.gguf
"""

import json
import sys
import tempfile
from pathlib import Path

import gguf
import numpy
from huggingface_hub import hf_hub_download

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def convert(target):
    with tempfile.TemporaryDirectory() as folder:
        config, tokenizer, weights = (
            Path(hf_hub_download(REPOSITORY, name, local_dir=folder)).read_bytes()
            for name in ("config.json", "tokenizer.json", "model.safetensors")
        )
    config, unfinished = json.loads(config), target.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer, json.loads(tokenizer), config)
    add_weights(writer, weights, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(target)


def describe_network(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def describe_tokenizer(writer, tokenizer, config):
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_weights(writer, data, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, tensor in read_safetensors(data):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Rotary pairs lie half a head apart in the source, and side by side in llama.cpp.
            halves = tensor.reshape(-1, 2, half_head, config["hidden_size"])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        kind = numpy.float16 if tensor.ndim > 1 else numpy.float32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), tensor.astype(kind))


def read_safetensors(data):
    """numpy has no bfloat16, which is the upper half of a float32."""
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            begin, end = entry["data_offsets"]
            upper = numpy.frombuffer(data[start + begin : start + end], numpy.uint16)
            yield (
                name,
                (upper.astype(numpy.uint32) << 16).view(numpy.float32).reshape(entry["shape"]),
            )


if __name__ == "__main__":
    convert(Path(sys.argv[1]))
