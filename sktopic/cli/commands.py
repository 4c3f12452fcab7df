"""One function for each subcommand: it passes the arguments on, and prints what comes back.

Each imports its own workflow, so that `link` and `kb` do not wait for torch.
"""

import shutil
import textwrap
from argparse import Namespace
from typing import TYPE_CHECKING, Any

import sktopic
from sktopic.cli.arguments import FILE_OPTIONS, MODELS
from sktopic.linking import KnowledgeBase

if TYPE_CHECKING:
    import pandas as pd

    from sktopic._workflows.fitting import Outcome

_ENTITIES_SHOWN = 5


def demo(arguments: Namespace) -> None:
    from sktopic._workflows.fitting import Recipe, search_and_fit

    documents = sktopic.as_documents(sktopic.datasets.load_sotu())
    pipeline = Recipe(sktopic.ETM(random_state=0)).pipeline_for(documents)
    outcome = search_and_fit(pipeline, documents, arguments.topics)
    _print_outcome(outcome, sktopic.tables.topics(outcome.analysis))
    print("\nFor your own documents: sktopic fit FILE --out DIR")


def fit(arguments: Namespace) -> None:
    from sktopic._workflows.fitting import Recipe
    from sktopic._workflows.results import fit_file
    from sktopic.storage import CorpusFile

    if arguments.period is not None and arguments.model != "dynamic":
        raise ValueError("--period is for topics over time. Add --model dynamic.")
    corpus = CorpusFile(arguments.file, **_given(arguments, *FILE_OPTIONS))
    model_class = getattr(sktopic, MODELS[arguments.model])
    recipe = Recipe(
        model_class(random_state=arguments.seed, **_given(arguments, "period", "embeddings")),
        vectorizer_options=_given(arguments, "stop_words", "min_df", "max_df"),
        **_given(arguments, "link", "knowledge_base", "more_stop_words"),
    )
    outcome, topics = fit_file(
        corpus,
        recipe,
        arguments.out,
        counts=arguments.topics,
        by=arguments.by,
        in_batches=arguments.batch_size is not None,
        overwrite=arguments.overwrite,
    )
    _print_outcome(outcome, topics)
    print(f"\nOpen {arguments.out / 'report.html'} to explore them.")


def transform(arguments: Namespace) -> None:
    from sktopic._workflows.results import transform_file

    transform_file(
        arguments.model,
        arguments.file,
        _given(arguments, *FILE_OPTIONS),
        arguments.out,
        knowledge_base=arguments.kb,
        overwrite=arguments.overwrite,
    )


def link(arguments: Namespace) -> None:
    from sktopic._workflows.links import link_file
    from sktopic.storage import CorpusFile

    corpus = CorpusFile(arguments.file, **_given(arguments, *FILE_OPTIONS))
    link_file(corpus, arguments.kb, arguments.out, overwrite=arguments.overwrite)


def build(arguments: Namespace) -> None:
    out, options = arguments.out, _given(arguments, "vectors", "dim", "max_entities", "max_vectors")
    if out.exists() and any(out.iterdir()) and not arguments.overwrite:
        raise FileExistsError(f"{out} exists. Choose another --out, or pass --overwrite.")
    if arguments.wikipedia2vec is None:
        _print_info(KnowledgeBase.from_dump(arguments.sources, out, **options))
    elif options or len(arguments.sources) > 1:
        raise ValueError("--wikipedia2vec converts one file as it is. Leave out other files and options.")
    else:
        _print_info(
            KnowledgeBase.from_wikipedia2vec(arguments.sources[0], out, language=arguments.wikipedia2vec)
        )


def fetch(arguments: Namespace) -> None:
    options = _given(arguments, "dim", "format", "url", "name", "refresh")
    _print_info(sktopic.fetch_knowledge_base(arguments.language, **options))


def info(arguments: Namespace) -> None:
    _print_info(KnowledgeBase.load(arguments.kb))


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    """The options that the user set, so that every default is the library's."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _print_outcome(outcome: "Outcome", topics: "pd.DataFrame") -> None:
    if outcome.candidates:
        print("Topics  Held-out perplexity (lower is better)")
        for count, perplexity, error in outcome.candidates:
            chosen = "  <- chosen: the fewest within one standard error of the best" * (count == len(topics))
            print(f"{count:>6}  {perplexity:,.1f} ± {error:,.1f}{chosen}")
        print(f"{outcome.notice}\n" if outcome.notice else "")
    width = max(shutil.get_terminal_size((110, 24)).columns, 40)
    print(" Topic  Share  Top words, then [entities]")
    for topic, row in topics.iterrows():
        lines = [f"{topic:>6} {row['share']:>6.1%}  {row['top_words']}"]
        if entities := "; ".join(row["top_entities"].split("; ")[:_ENTITIES_SHOWN]):
            lines.append(f"{'':15}[{entities}]")
        for line in lines:
            print(textwrap.fill(line, width, subsequent_indent=" " * 15))


def _print_info(knowledge_base: KnowledgeBase) -> None:
    for name, value in knowledge_base.info().items():
        print(f"{name}: {value:,}" if isinstance(value, int) else f"{name}: {value}")
