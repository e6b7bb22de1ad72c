"""A client written from docs/protocol.md: client.py ADDRESS <pairs.tsv prints a JSON row a pair."""

import json
import sys

import scoring_pb2 as qed
import zmq

PATIENCE_MS = 120_000


def score(address: str, pairs: list[tuple[str, str]]) -> list[qed.Result]:
    request = qed.Request(version=qed.VERSION_CURRENT, id=1)
    for src, mt in pairs:
        request.score.segments.add(src=src.encode(), mt=mt.encode())
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger = 0
        socket.connect(address)
        socket.send(request.SerializeToString())
        while socket.poll(PATIENCE_MS):
            reply = qed.Reply.FromString(socket.recv())
            if reply.HasField("error"):
                sys.exit(reply.error.message)
            if reply.id == request.id:
                return list(reply.scores.results)
    sys.exit("no answer")


def words(text: str, tags: qed.Tags) -> list[dict[str, str | float]]:
    spans = zip(tags.spans[::2], tags.spans[1::2], tags.p_bad, strict=True)
    return [{"word": text[start:end], "p_bad": p_bad} for start, end, p_bad in spans]


def main() -> None:
    pairs = [tuple(line.split("\t")) for line in sys.stdin.buffer.read().decode().splitlines()]
    for (src, mt), result in zip(pairs, score(sys.argv[1], pairs), strict=True):
        row = {
            "hter": result.hter,
            "mt_words": words(mt, result.mt_words),
            "gaps": [{"p_bad": p_bad} for p_bad in result.gaps.p_bad],
            "src_words": words(src, result.src_words),
        }
        print(json.dumps(row))


if __name__ == "__main__":
    main()
