"""`shello -p` beside the shortest script that asks the same server through its vendor's SDK."""

import shlex
import sys
import time
from collections.abc import Callable, Iterator

from bench.harness import Row, best_times, command, print_rows, sandbox
from tests.support.model_server import APIS, ModelServer

LONG_ANSWER = " ".join(f"word{n}." + ("\n\n" if n % 50 == 49 else "") for n in range(20_000))
QUESTION = '[{"role": "user", "content": "why?"}]'
SCRIPTS = {
    "chat": f"""import openai
for e in openai.OpenAI().chat.completions.create(model="m", messages={QUESTION}, stream=True):
    print(e.choices[0].delta.content or "", end="")""",
    "responses": f"""import openai
for e in openai.OpenAI().responses.create(model="m", input={QUESTION}, stream=True):
    print(getattr(e, "delta", ""), end="")""",
    "anthropic": f"""import anthropic
client = anthropic.Anthropic()
for e in client.messages.create(model="m", max_tokens=99, messages={QUESTION}, stream=True):
    print(e.delta.text if e.type == "content_block_delta" else "", end="")""",
    "bedrock": """import boto3
client = boto3.client("bedrock-runtime", "us-east-1")
question = [{"role": "user", "content": [{"text": "why?"}]}]
for e in client.converse_stream(modelId="m", messages=question)["stream"]:
    print(e.get("contentBlockDelta", {}).get("delta", {}).get("text", ""), end="")""",
}
ROUNDS = 3


def measure() -> Iterator[Row]:
    for api in APIS:
        with sandbox() as (_, env), ModelServer(api) as server:
            env |= server.env
            ours = command("shello -p why </dev/null", env)
            bare = command(shlex.join([sys.executable, "-c", SCRIPTS[api]]), env)
            server.respond_with("The disk is full.")
            rounds = [(_times(ours, server), _times(bare, server)) for _ in range(ROUNDS)]
            for index, end in enumerate(["the first request", "the exit"]):
                best = [min(pair[side][index] for pair in rounds) for side in (0, 1)]
                yield Row(f"`-p` on {api}, to {end}", best[0], "bare SDK script", best[1])
            server.respond_with(LONG_ANSWER)
            best = best_times(ours, bare, rounds=ROUNDS)
            yield Row(f"`-p` on {api}, 20,000 words", best[0], "bare SDK script", best[1])


def _times(run: Callable[[], object], server: ModelServer) -> tuple[float, float]:
    start = time.perf_counter()
    run()
    return server.requests[-1].time - start, time.perf_counter() - start


if __name__ == "__main__":
    print_rows(measure())
