import json
import pickle
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sktopic import ELDA, ETM, DynamicETM, EntityAwareVectorizer, EntityLinker, KnowledgeBase, load, save
from sktopic.metrics import FewestTopics, coherence_scorer, likelihood_scorer
from sktopic.storage import archive, load_with_notes


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.sktopic"


@pytest.fixture
def copy_of(path):
    def copy_of(estimator):
        save(estimator, path)
        return load(path)

    return copy_of


def build_base(folder, *titles):
    vectors = folder.with_suffix(".txt")
    terms = ["wheat", "treaty", "software", *(f"ENTITY/{title}" for title in titles)]
    vectors.write_text("".join(f"{term} {row} 1 {row % 2}\n" for row, term in enumerate(terms)))
    return KnowledgeBase.from_wikipedia2vec(vectors, folder, verbose=False)


def rewrite(path, edit=lambda manifest: None, compression=zipfile.ZIP_STORED, **replaced):
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    manifest = json.loads(members["manifest.json"])
    edit(manifest)
    with zipfile.ZipFile(path, "w", compression) as file:
        for name, content in (members | {"manifest.json": json.dumps(manifest)} | replaced).items():
            file.writestr(name, content)


@pytest.mark.parametrize(
    ("model_class", "options"),
    [
        (ETM, {}),
        (ELDA, {}),
        (DynamicETM, {}),
        (ETM, {"solver": "amortized", "max_iter": 2}),
        (DynamicETM, {"dynamics": "attention", "max_iter": 2}),
    ],
)
def test_pipeline_comes_back_whole(copy_of, dated_frame, model_class, options):
    linker = EntityLinker(aliases={"tractor": "Our_Tractor"}, blocked=["IBM"])
    model = model_class(3, random_state=np.random.RandomState(0), **options)
    pipeline = make_pipeline(linker, EntityAwareVectorizer(), model).set_output(transform="pandas")
    new = dated_frame[::20]
    expected = pipeline.fit(dated_frame).transform(new)

    loaded = copy_of(pipeline)

    pd.testing.assert_frame_equal(loaded.transform(new), expected, check_exact=True)
    assert loaded.score(new) == pipeline.score(new)
    assert loaded[-1].top_terms() == model.top_terms()
    assert loaded[0].get_params() == linker.get_params()


def test_loaded_model_goes_on_learning_as_the_original_does(copy_of, texts):
    X = EntityAwareVectorizer().fit_transform(texts)
    model = ETM(3, random_state=0).partial_fit(X[:150])
    loaded = copy_of(model)
    np.testing.assert_array_equal(
        loaded.partial_fit(X[150:]).components_, model.partial_fit(X[150:]).components_
    )


@pytest.mark.parametrize(
    "steps",
    [
        lambda: [CountVectorizer(stop_words="english"), ETM(3), LogisticRegression()],
        lambda: [TfidfVectorizer(tokenizer=str.split, token_pattern=None), ETM(3), RidgeClassifier()],
        lambda: [
            HashingVectorizer(n_features=64, alternate_sign=False),
            LatentDirichletAllocation(3, max_iter=1),
            StandardScaler(),
            LogisticRegression(),
        ],
    ],
)
def test_scikit_learns_steps_come_back(copy_of, texts, themes, steps):
    pipeline = make_pipeline(*steps()).fit(texts, themes)
    np.testing.assert_array_equal(
        copy_of(pipeline).decision_function(texts), pipeline.decision_function(texts)
    )


def test_column_transformer_comes_back(copy_of, dated_frame):
    pipeline = make_pipeline(make_column_transformer((CountVectorizer(), "text")), ETM(3)).fit(dated_frame)
    np.testing.assert_array_equal(copy_of(pipeline).transform(dated_frame), pipeline.transform(dated_frame))


@pytest.mark.parametrize(
    ("search_class", "options"),
    [
        (GridSearchCV, {}),
        (RandomizedSearchCV, {"n_iter": 2, "scoring": coherence_scorer}),
        (GridSearchCV, {"scoring": {"a": likelihood_scorer, "b": coherence_scorer}, "refit": "a"}),
        (GridSearchCV, {"refit": FewestTopics()}),
    ],
)
def test_fitted_search_comes_back(copy_of, texts, search_class, options):
    pipeline = make_pipeline(EntityAwareVectorizer(), ETM(random_state=0))
    folds = KFold(2, shuffle=True, random_state=0)
    search = search_class(pipeline, {"etm__n_components": [2, 3]}, cv=folds, **options).fit(texts[:90])
    loaded = copy_of(search)
    assert loaded.score(texts[90:120]) == search.score(texts[90:120])
    assert loaded.best_params_ == search.best_params_
    pd.testing.assert_frame_equal(pd.DataFrame(loaded.cv_results_), pd.DataFrame(search.cv_results_))


@pytest.mark.filterwarnings("ignore:.*vector")
@pytest.mark.parametrize("kind", ["array", "path", "name", "knowledge base", "keyed vectors", "mapping"])
def test_every_kind_of_embeddings_comes_back_and_fits_again(copy_of, texts, tmp_path, kind):
    X = EntityAwareVectorizer().fit_transform(texts[:60])
    vectors = np.random.default_rng(0).normal(size=(X.shape[1], 8)).astype(np.float32)
    keyed = KeyedVectors(8)
    keyed.add_vectors(list(X.terms), vectors)
    keyed.save_word2vec_format(str(tmp_path / "vectors.txt"))
    embeddings = {
        "array": vectors,
        "path": tmp_path / "vectors.txt",
        "name": "starter",
        "knowledge base": KnowledgeBase.load("starter"),
        "keyed vectors": keyed,
        "mapping": dict(zip(X.terms, vectors, strict=True)),
    }[kind]
    model = ETM(3, embeddings=embeddings, random_state=0).fit(X)
    loaded = copy_of(model)
    assert type(loaded.embeddings) is type(embeddings)
    np.testing.assert_array_equal(clone(loaded).fit(X).components_, model.components_)


def test_shared_array_is_stored_once_and_equal_models_give_equal_bytes(copy_of, path):
    vectors = np.ones((1000, 100))
    first, second = copy_of([ETM(embeddings=vectors), ETM(embeddings=vectors)])
    content = path.read_bytes()
    assert first.embeddings is second.embeddings and len(content) < 1.1 * vectors.nbytes
    save([first, second], path)
    assert path.read_bytes() == content


def test_notes_come_back(path):
    save(EntityAwareVectorizer(), path, notes={"labels": {3: "Cold War"}})
    assert load_with_notes(path)[1] == {"labels": {3: "Cold War"}}


class OwnVectorizer(CountVectorizer):
    pass


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (EntityAwareVectorizer(tokenizer=lambda text: []), r"EntityAwareVectorizer\.tokenizer.*a lambda"),
        (CountVectorizer(preprocessor=rewrite), r"CountVectorizer\.preprocessor.*rewrite"),
        (OwnVectorizer(), r"Pipeline\.steps.*OwnVectorizer"),
        (RandomForestClassifier(), "RandomForestClassifier"),
    ],
)
def test_what_cannot_be_stored_is_named_before_anything_is_written(tmp_path, step, message):
    with pytest.raises(TypeError, match=message):
        save(make_pipeline(step), tmp_path / "new folder" / "model.sktopic")
    assert not list(tmp_path.iterdir())


def test_value_that_contains_itself_is_refused(path):
    vectorizer = EntityAwareVectorizer()
    vectorizer.tokenizer = [vectorizer]
    with pytest.raises(TypeError, match="contains itself"):
        save(vectorizer, path)


def test_interrupted_save_keeps_the_earlier_model(path, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    save(EntityAwareVectorizer(min_df=7), path)
    monkeypatch.setattr(archive.npy, "write_array", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save(EntityAwareVectorizer(vocabulary=np.array(["a"])), path)
    assert load(path).min_df == 7
    assert list(path.parent.iterdir()) == [path]


def test_model_moves_with_its_knowledge_base(tmp_path):
    (tmp_path / "old").mkdir()
    base = build_base(tmp_path / "old" / "kb", "Soviet_Union")
    save(EntityLinker(base.reference).fit(), tmp_path / "old" / "out" / "model.sktopic")
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert load(tmp_path / "new" / "out" / "model.sktopic").knowledge_base == str(tmp_path / "new" / "kb")


def test_absent_or_changed_knowledge_base_is_reported(tmp_path, path):
    save(EntityLinker(build_base(tmp_path / "kb", "Soviet_Union")).fit(), path)
    shutil.move(tmp_path / "kb", tmp_path / "moved")
    with pytest.raises(ValueError, match=r"needs the knowledge base .*kb, which is absent"):
        load(path)
    assert load(path, knowledge_base=tmp_path / "moved").knowledge_base.path == tmp_path / "moved"

    other = build_base(tmp_path / "kb", "United_Nations")
    with pytest.raises(ValueError, match="has changed"):
        load(path)
    with pytest.warns(UserWarning, match="is not the one"):
        assert load(path, knowledge_base=other).fingerprint_ == other.fingerprint


@pytest.mark.filterwarnings("ignore:.*vector")
def test_fitted_model_works_without_the_source_of_its_embeddings(tmp_path, path, texts):
    model = ETM(3, embeddings=build_base(tmp_path / "kb", "Canada"))
    pipeline = make_pipeline(EntityAwareVectorizer(), model).fit(texts)
    save(pipeline, path)
    shutil.rmtree(tmp_path / "kb")
    with pytest.warns(UserWarning, match="is absent"):
        np.testing.assert_array_equal(load(path).transform(texts), pipeline.transform(texts))


@pytest.mark.parametrize(
    "node",
    [
        {"object": ["subprocess.Popen", {}]},
        {"function": "os.getcwd"},
        {"function": "sktopic.linking.fetch_knowledge_base"},
        {"function": "sktopic.text.EntityAwareVectorizer"},
        {"object": ["sktopic.text.BaseEstimator", {}]},
        {"object": ["sktopic.text.EntityAwareVectorizer", {"__class__": None}]},
        {"object": ["sktopic.text.EntityAwareVectorizer", {"transform": {"function": "str.split"}}]},
        {"distribution": ["test", {"tuple": []}, {"dict": [[], []]}]},
        {"random_state": [{"dict": [["bit_generator", "state"], ["MT19937", {"dict": [["pos"], [10**6]]}]]}]},
        {"shared": 99},
        {"masked_array": [[1], [True, False]]},
        {"pattern": ["(", 0]},
        {"tuple": {"range": [0, 10**10, 1]}},
        {"scalar": ["S", 10**10]},
    ],
    ids=str,
)
def test_file_can_name_only_what_is_allowed(path, node):
    save(EntityAwareVectorizer(), path)
    rewrite(path, lambda manifest: manifest.update(root=node))
    with pytest.raises(archive.UnreadableModelError):
        load(path)


def test_file_cannot_point_a_pipeline_at_a_cache_of_pickles(path):
    save(None, path)
    node = {"object": ["sklearn.pipeline.Pipeline", {"steps": [], "memory": "cache"}]}
    rewrite(path, lambda manifest: manifest.update(root=node))
    assert load(path).memory is None


def npy_bytes(header, body=b""):
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + body


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(pickle.dumps([1])),
        lambda path: path.write_bytes(path.read_bytes()[:-30]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"\x07" * 8, b"\x08" * 8, 1)),
        lambda path: rewrite(path, compression=zipfile.ZIP_DEFLATED),
        lambda path: rewrite(path, **{"manifest.json": "[" * 100_000}),
        *(
            lambda path, member=member: rewrite(path, **{"arrays/0.npy": member})
            for member in [
                npy_bytes("{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000,)}"),
                npy_bytes("{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", b"N." * 4),
                npy_bytes("{'descr': (("),
                npy_bytes("{'descr': ',f8', 'fortran_order': False, 'shape': (1,)}"),
            ]
        ),
    ],
)
def test_damaged_file_is_reported(path, damage):
    save([np.full(100, 7, dtype=np.int8)], path)
    damage(path)
    with pytest.raises(ValueError, match=r"model\.sktopic is damaged"):
        load(path)


def test_newer_file_is_refused_and_older_one_migrated(path, monkeypatch):
    def rename_parameter(manifest, arrays):
        state = manifest["shared"][manifest["root"]["shared"]]["object"][1]
        state["max_features"] = state.pop("min_df")

    save(EntityAwareVectorizer(min_df=7), path)
    monkeypatch.setitem(archive.MIGRATIONS, archive.FORMAT_VERSION, rename_parameter)
    monkeypatch.setattr(archive, "FORMAT_VERSION", archive.FORMAT_VERSION + 1)
    assert load(path).get_params() == EntityAwareVectorizer(max_features=7).get_params()

    rewrite(path, lambda manifest: manifest.update(version=99))
    with pytest.raises(ValueError, match=r"version 99.*Upgrade"):
        load(path)


def test_size_limit_holds_both_ways(path, monkeypatch):
    save([np.zeros(1000)], path)
    monkeypatch.setattr(archive, "MAX_FILE_SIZE", 4000)
    with pytest.raises(ValueError, match="the limits"):
        load(path)
    with pytest.raises(ValueError, match="the limits"):
        save([np.zeros(1000)], path)
