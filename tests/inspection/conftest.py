"""Fitted pipelines of every supported kind, and a browser."""

import shutil
from functools import cache

import matplotlib
import numpy as np
import pytest
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

import sktopic
from sktopic import tables

matplotlib.use("agg")

NAMES = ["Canada", "Australia", "Soviet Union", "United Nations", "Microsoft", "IBM"]
QUIET_BROWSER = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture(scope="session")
def frame(dated_frame):
    """Shuffled, with themes of unequal size: farming only until 2003, and half of the diplomacy."""
    rows = np.arange(300)
    frame = dated_frame.assign(theme=np.array(["farming", "diplomacy", "computing"])[rows % 3])
    frame = frame[(rows % 3 == 2) | ((rows % 3 == 0) & (rows < 180)) | (rows % 6 == 1)]
    return frame.sample(frac=1, random_state=0)


@pytest.fixture(scope="session")
def fit(frame):
    """A fitted pipeline for a model's name, in which the last topic is the largest."""

    @cache
    def fit(name):
        if name != "LDA":
            model = getattr(sktopic, name)(
                3, seed_terms=[["wheat"], ["treaty"], ["software"]], random_state=0
            )
            linker = sktopic.EntityLinker(aliases={name: name.replace(" ", "_") for name in NAMES})
            return make_pipeline(linker, sktopic.EntityAwareVectorizer(), model).fit(frame)
        model = LatentDirichletAllocation(3, random_state=0)
        pipeline = make_pipeline(CountVectorizer(stop_words="english"), model).fit(frame["text"])
        order = model.components_.sum(axis=1).argsort()
        model.components_ = model.components_[order]
        model.exp_dirichlet_component_ = model.exp_dirichlet_component_[order]
        return pipeline

    return fit


@pytest.fixture(scope="session", params=["ETM", "DynamicETM", "ELDA", "LDA"])
def pipeline(request, fit):
    return fit(request.param)


@pytest.fixture(scope="session")
def analysis(pipeline, frame):
    return tables.analyze(pipeline, frame)


@pytest.fixture(scope="session")
def top_terms(pipeline):
    """Each topic's five likeliest terms, straight from ``components_``."""
    names = pipeline[-2].get_feature_names_out()
    return names[np.argsort(-pipeline[-1].components_, axis=1, kind="stable")[:, :5]].tolist()


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("needs Chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_BROWSER.split())


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page has an error, opens a dialog or asks for any other address."""
    context = browser.new_context(offline=True, reduced_motion="reduce")
    faults = []

    def visit(path, width=1366, height=768, fragment=""):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url)
        )
        page.goto(path.as_uri() + fragment)
        return page

    yield visit
    context.close()
    assert faults == []
