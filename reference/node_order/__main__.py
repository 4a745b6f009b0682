"""Records the corpus again."""

import argparse
import sys
from collections import Counter

from autograder.order import async_programs
from reference.node_order import async_generate, async_recording, files, generate, node
from reference.node_order.verdicts import Unexplained, Verdicts, record


def _summarise(verdicts: Verdicts) -> None:
    print(f"{len(verdicts.graded)} graded")
    vocabularies = Counter(generate.vocabulary_of(each.script) for each in verdicts.graded)
    for name in generate.VOCABULARIES:
        print(f"{vocabularies[name]:6} {name}")
    racing = sum(each.races_on_a_real_clock for each in verdicts.graded)
    print(f"{racing} of them race on a real clock\n{len(verdicts.excluded)} excluded")
    causes = Counter(" + ".join(each.causes) for each in verdicts.excluded)
    for cause, count in causes.most_common():
        print(f"{count:6} {cause}")


def _record_async(fresh: int | None, seed: str) -> None:
    if fresh is None:
        candidates = async_generate.corpus_candidates()
    else:
        candidates = async_generate.fresh_candidates(seed, fresh)
    graded = async_recording.record(candidates)
    if fresh is None:
        text = files.graded_text(graded, async_programs.text_of, node.versions())
        async_programs.GRADED.write_text(text, encoding="utf-8")
    print(f"{len(graded)} graded")
    for stage, count in Counter(async_programs.stage_of(each.script) for each in graded).items():
        print(f"{count:6} {stage}")
    racing = sum(each.races_on_a_real_clock for each in graded)
    print(f"{racing} of them race on a real clock\n{len(candidates) - len(graded)} excluded")


def main() -> None:
    parser = argparse.ArgumentParser(prog="reference.node_order", description=__doc__)
    parser.add_argument(
        "--fresh", type=int, metavar="N", help="write nothing: try the models on N other scenarios"
    )
    parser.add_argument("--seed", default="fresh", help="the seed for --fresh")
    parser.add_argument(
        "--async", dest="awaits", action="store_true", help="lab 15's programs, and not lab 10's"
    )
    options = parser.parse_args()
    try:
        if options.awaits:
            _record_async(options.fresh, options.seed)
            return
        if options.fresh is not None:
            verdicts = record(generate.fresh_candidates(options.seed, options.fresh))
        else:
            verdicts = record(generate.corpus_candidates())
            directed = {each.name for each in generate.directed()}
            if lost := [each.name for each in verdicts.excluded if each.name in directed]:
                sys.exit(f"A directed scenario must be graded, and these would not be: {lost}")
            for path, text in files.texts(verdicts, node.versions()).items():
                path.write_text(text, encoding="utf-8")
    except Unexplained as error:
        sys.exit(f"Node and its model disagree, so nothing was written.\n{error}")
    _summarise(verdicts)


if __name__ == "__main__":
    main()
