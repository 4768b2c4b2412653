"""Stops a thread inside each function that a first call enters, and forks. The child makes the same call.

It is a program of its own, so that nothing is imported or computed beforehand. It prints what went wrong.
"""

import os
import pickle
import signal
import sys
import threading
from pathlib import Path

import lodestar

MODELS = Path(__file__).parents[2] / "fixtures/models"
PACKAGE = str(Path(lodestar.__file__).parent)
CALLS = {
    "decode": lambda t: t.decode([70, 71]),
    "get_vocab_size": lambda t: t.get_vocab_size(),
    "encode": lambda t: t.encode("Some text").ids,
    "add_tokens": lambda t: (t.add_tokens(["<new>"]), t.encode("<new>").ids)[1],
    "stream": lambda t: lodestar.DecodeStream().step(t, 70),
    "component": lambda t: t.decoder.decode(["a"]),
    "pickle": pickle.dumps,
    "encode_ids": lambda t: t.encode_ids(["Some text"]).ids.tolist(),
}


def fork_in(call, tokenizer):
    """Returns what the call gave, and for each child where it was forked and what it gave."""
    children, forkers, entered = [], [], set()

    def fork(place, forked):
        reader, writer = os.pipe()
        if (child := os.fork()) == 0:
            try:
                # The children take turns, so that a busy machine does not look like a deadlock.
                os.kill(os.getpid(), signal.SIGSTOP)
                signal.alarm(60)
                os.write(writer, repr(call(tokenizer)).encode())
            finally:
                os._exit(0)
        os.close(writer)
        forked.set()
        children.append((place, os.fdopen(reader), child))

    def stop(frame, event, _):
        code = frame.f_code
        if event != "call" or not code.co_filename.startswith(PACKAGE) or code in entered:
            return
        entered.add(code)
        # A fork may rightly wait for this thread to go on. Then no other is started until it is done.
        if not forkers or forkers[-1][1].is_set():
            forked = threading.Event()
            forkers.append((threading.Thread(target=fork, args=(code.co_qualname, forked)), forked))
            forkers[-1][0].start()
            forked.wait(0.3)

    sys.setprofile(stop)
    result = repr(call(tokenizer))
    sys.setprofile(None)
    for forker, _ in forkers:
        forker.join()
    return result, [(place, answer_of(child, pipe)) for place, pipe, child in children]


def answer_of(child, pipe):
    os.waitpid(child, os.WUNTRACED)
    os.kill(child, signal.SIGCONT)
    answer = pipe.read()
    os.waitpid(child, 0)
    return answer


def main(model, *names):
    tokenizer = lodestar.Tokenizer.from_file(MODELS / model)
    for name in names:
        expected, children = fork_in(CALLS[name], tokenizer)
        if not children:
            print(f"{name}: there was no fork")
        for place, result in children:
            if result != expected:
                print(f"{name}: a child forked in {place} gave {result[:60] or 'nothing'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
