"""From a corpus file to its mentions."""

import json
from pathlib import Path

from sktopic._workflows.streams import output, with_progress
from sktopic.linking import EntityLinker
from sktopic.storage import CorpusFile


def link_file(corpus: CorpusFile, knowledge_base: str, out: Path | None, *, overwrite: bool) -> None:
    """Write one line of JSON for each row of a file, with its mentions."""
    with output(out, corpus, overwrite, "utf-8") as stream:
        linker = EntityLinker(knowledge_base)
        for table in with_progress(corpus):
            for document in linker.fit_transform(corpus.documents(table)):
                mentions = [
                    {"text": document.text[m.start : m.end], **m._asdict(), "score": round(m.score, 3)}
                    for m in document.mentions
                ]
                record = {"row": document.id, "text": document.text, "mentions": mentions}
                print(json.dumps(record, ensure_ascii=False), file=stream)
